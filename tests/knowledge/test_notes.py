from datetime import UTC, datetime

import pytest

from ticketsmith.knowledge.notes import Note, note_text, similar_notes
from ticketsmith.records.tickets import Ticket


def note(title, **fields):
    plain = {
        "run": "r",
        "at": datetime.now(UTC),
        "ticket": "#1",
        "opening": "",
        "delivered": True,
        "pr_url": None,
    }
    return Note(title=title, **{**plain, "summary": "Done.", "files": ("cart.py",), "lessons": (), **fields})


@pytest.mark.parametrize(
    ("title", "likely", "recalled"),
    [
        ("Cart total leaves out the last price", [], True),
        ("Cart total ignores coupons", ["cart.py"], True),
        ("Cart total ignores coupons", ["coupons.py"], False),
        ("Fix the wrong colour of the cart icon", ["cart.py"], False),
        ("Fix a bug", ["cart.py"], False),
    ],
)
def test_only_really_similar_tickets_hear_a_note(title, likely, recalled):
    earlier = note("Fix bug: the cart total leaves out the first price")
    assert bool(similar_notes([earlier], Ticket(title=title), likely)) is recalled


def test_many_long_notes_still_make_a_few_lines():
    notes = [
        note(f"Cart total rounding {n}", summary="a\n" * 500, lessons=("b" * 900,) * 9) for n in range(50)
    ]
    text = "\n".join(map(note_text, similar_notes(notes, Ticket(title="Cart total rounding"), [])))
    assert len(text.splitlines()) == 8
    assert len(text) < 2000
