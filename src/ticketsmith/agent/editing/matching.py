"""Finds the place that an edit means: the exact text, else the only lines that differ in whitespace alone."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import islice

from ticketsmith.agent.editing.document import Document, Replacement, split_lines
from ticketsmith.agent.editing.indentation import reindent, same_shape
from ticketsmith.agent.editing.misses import explain_miss, squeezed
from ticketsmith.agent.tools.base import ToolError

LISTED = 10


def exact_replacements(document: Document, old: str, new: str, *, everywhere: bool) -> list[Replacement]:
    """Empty when `old` is not there to the letter."""
    if everywhere:
        starts = list(_occurrences(document.text, old, step=len(old)))
    else:
        starts = list(islice(_occurrences(document.text, old), LISTED + 1))
        if len(starts) > 1:
            raise ToolError(
                f"Not changed: old occurs at {_places([document.line_at(start) for start in starts])} of "
                f"{document.name}. Add neighbouring lines to pick one, or set replace_all."
            )
    return [Replacement(start, start + len(old), new) for start in starts]


def loose_replacement(document: Document, old: str, new: str) -> Replacement:
    """The edit for the one run of whole lines that is `old` but for whitespace."""
    lines, sent = document.lines, split_lines(old)
    places = list(islice(_loose_places(lines, sent), LISTED + 1))
    if len(places) > 1:
        raise ToolError(
            f"Not changed: old is not in {document.name} exactly, and but for whitespace it occurs at "
            f"{_places([place[0] + 1 for place in places])}. Copy one exactly, with neighbouring lines."
        )
    if not places:
        raise ToolError(explain_miss(document, old, new))
    pairs = list(zip(filter(squeezed, sent), (lines[index] for index in places[0]), strict=True))
    if not same_shape(pairs):
        raise ToolError(explain_miss(document, old, new))
    spans = _spans(sent, lines, places[0])
    wanted = split_lines(new)
    fitted = reindent(wanted, pairs, lines)
    result, done = [], spans[0].start
    for kind, i, j, k, m in SequenceMatcher(None, sent, wanted).get_opcodes():
        if kind != "equal":
            start = spans[i].start if i < j or i == 0 else spans[i - 1].stop
            result += lines[done:start] + fitted[k:m]
            done = spans[j - 1].stop if i < j else start
    return _line_replacement(document, spans[0].start, spans[-1].stop, result + lines[done : spans[-1].stop])


def _occurrences(text: str, part: str, step: int = 1) -> Iterator[int]:
    start = text.find(part)
    while start >= 0:
        yield start
        start = text.find(part, start + max(step, 1))


def _loose_places(lines: Sequence[str], sent: Sequence[str]) -> Iterator[list[int]]:
    """For each match, the index in `lines` of each line of `sent` that is not blank."""
    filled = [(index, key) for index, key in enumerate(map(squeezed, lines)) if key]
    wanted = [key for key in map(squeezed, sent) if key]
    text = "".join(f"\n{key}" for _, key in filled) + "\n"
    for offset in _occurrences(text, "\n".join(["", *wanted, ""])) if wanted else ():
        first = text.count("\n", 0, offset)
        yield [index for index, _ in filled[first : first + len(wanted)]]


def _spans(sent: Sequence[str], lines: Sequence[str], place: Sequence[int]) -> list[range]:
    """The line of the file behind each line of `sent`; none for a blank line that the file lacks."""
    leading = next(index for index, line in enumerate(sent) if squeezed(line))
    at = place[0]
    while at > max(0, place[0] - leading) and not squeezed(lines[at - 1]):
        at -= 1
    spans, filled = [], iter(place)
    for line in sent:
        if squeezed(line):
            at = next(filled)
        present = squeezed(line) or (at < len(lines) and not squeezed(lines[at]))
        spans.append(range(at, at + bool(present)))
        at = spans[-1].stop
    return spans


def _line_replacement(document: Document, first: int, stop: int, lines: Sequence[str]) -> Replacement:
    start = sum(len(line) + 1 for line in document.lines[:first])
    end = start + sum(len(line) + 1 for line in document.lines[first:stop])
    if end <= len(document.text):
        return Replacement(start, end, "".join(f"{line}\n" for line in lines))
    # The file has no final newline, and must not gain one.
    return Replacement(start if lines else max(0, start - 1), len(document.text), "\n".join(lines))


def _places(lines: Sequence[int]) -> str:
    return "lines " + ", ".join(map(str, lines[:LISTED])) + (" and more" if len(lines) > LISTED else "")
