"""What past runs changed and learned, and which of that a new ticket should hear."""

from collections.abc import Collection, Sequence
from datetime import datetime

from ticketsmith.knowledge.words import words
from ticketsmith.records import Record
from ticketsmith.records.tickets import Ticket
from ticketsmith.store.knowledge import KnowledgeStore

NOTES_SEARCHED = 1000
NOTES_RECALLED = 2
ALIKE = 0.7
ALIKE_IN_THE_SAME_FILES = 0.4

_OPENING = 500
_SAID_OF_ANY_TICKET = """add allow bug broken change crash doesn don error fail feature fix get incorrect
    issue make new problem remove request set support update use work wrong"""


class Note(Record):
    run: str
    at: datetime
    ticket: str | None
    title: str
    opening: str
    """The first lines of the ticket's body."""
    delivered: bool
    summary: str
    files: tuple[str, ...]
    pr_url: str | None
    lessons: tuple[str, ...]


def keep_note(store: KnowledgeStore, note: Note) -> None:
    store.put(note.model_copy(update={"opening": note.opening[:_OPENING]}), note.run)


def stored_notes(store: KnowledgeStore) -> list[Note]:
    """Newest first."""
    return store.newest(Note, NOTES_SEARCHED)


def similar_notes(notes: Sequence[Note], ticket: Ticket, likely_files: Collection[str]) -> list[Note]:
    """Words alone must agree well. Less will do when the search points at a file that the run changed."""
    generic = set(words(_SAID_OF_ANY_TICKET))
    title, opening = set(words(ticket.title)) - generic, set(words(ticket.body[:_OPENING]))
    alike: dict[str, tuple[float, Note]] = {}
    for note in notes:
        theirs = set(words(note.title)) - generic
        ours_there, theirs_here = title & (theirs | set(words(note.opening))), theirs & (title | opening)
        if len(ours_there | theirs_here) < 2 and note.title != ticket.title:
            continue
        likeness = (len(ours_there) + len(theirs_here)) / max(len(title) + len(theirs), 1)
        same_files = any(path in likely_files for path in note.files)
        if likeness >= (ALIKE_IN_THE_SAME_FILES if same_files else ALIKE):
            # Of several runs on one ticket, the newest speaks, unless only an older one learned something.
            earlier = alike.get(note.title)
            if not earlier or (note.lessons and not earlier[1].lessons):
                alike[note.title] = likeness, note
    return [note for _, note in sorted(alike.values(), key=lambda pair: -pair[0])][:NOTES_RECALLED]


def note_text(note: Note) -> str:
    subject = f'"{_short(note.title, 80)}"' + (f" ({note.ticket})" if note.ticket else "")
    changed = f"changed {_short(', '.join(note.files[:4]), 200)}: {_short(note.summary, 160)}"
    lessons = (f"  Lesson: {_short(lesson, 200)}" for lesson in note.lessons[:3])
    return "\n".join([f"- {subject} {changed if note.delivered else 'was not delivered.'}", *lessons])


def _short(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 3]}..."
