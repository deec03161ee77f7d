"""Says why `old` was not found, in enough detail that the next call succeeds without another read."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher, get_close_matches
from heapq import nlargest

from ticketsmith.agent.editing.document import Document, split_lines
from ticketsmith.agent.editing.indentation import indent_of
from ticketsmith.agent.tools.display import numbered
from ticketsmith.masking import MARK

SHOWN_LINES = 30
SHOWN_BYTES = 4000
_COMPARED = 300
"""Characters of a line that count towards likeness: comparing costs the square of this."""


def squeezed(line: str) -> str:
    return " ".join(line.split())


def explain_miss(document: Document, old: str, new: str) -> str:
    opening = f"Not changed: old is not in {document.name}."
    sent = split_lines(old)
    if MARK in old and MARK not in document.text:
        return f"{opening} {MARK} hides a secret and is not the file's text. Edit the text beside it."
    if all(re.match(r"\d+( |$)", line) for line in sent) and _bare(sent) in squeezed(document.text):
        return f"{opening} Its lines start with read_file's line numbers. Leave those out of old and new."
    if len(new.strip()) > 20 and new not in old and new in document.text:
        line = document.line_at(document.text.index(new))
        opening += f" The new text is already at line {line}."
    start = _nearest_start(document.lines, sent)
    if start is None:
        return f"{opening} Nothing there is like it: check the path, or grep for it."
    stop = min(start + len(sent) + 1, len(document.lines))
    at, difference = _difference(document.lines, start, stop, sent)
    first = max(start, at - SHOWN_LINES // 2) if stop - start > SHOWN_LINES else start
    shown = numbered(document.visible_lines, first + 1, min(stop, first + SHOWN_LINES), SHOWN_BYTES)
    return "\n".join([f"{opening} {difference} Nearest lines:", *shown])


def _bare(lines: Sequence[str]) -> str:
    return squeezed(" ".join(line.partition(" ")[2] for line in lines))


def _nearest_start(lines: Sequence[str], sent: Sequence[str]) -> int | None:
    """Each line of `sent` votes for where the block would start. Rare and long lines count most."""
    where = defaultdict(list)
    for index, line in enumerate(lines):
        where[squeezed(line)[:_COMPARED]].append(index)
    keys = {key: offset for offset, line in enumerate(sent) if (key := squeezed(line)[:_COMPARED])}
    votes: dict[int, float] = defaultdict(float)
    unmatched = nlargest(3, (key for key in keys if key not in where), key=len)
    for key, offset in keys.items():
        for similar in _similar(key, list(where)) if key in unmatched else [key] * (key in where):
            weight = len(key) * SequenceMatcher(None, key, similar).ratio() / len(where[similar])
            for index in where[similar]:
                votes[max(0, index - offset)] += weight
    return max(votes, key=votes.__getitem__, default=None)


def _similar(key: str, candidates: Sequence[str]) -> list[str]:
    """Sharing words is cheap to test, and leaves few lines for the slow comparison."""
    words = set(re.findall(r"\w+", key.lower()))
    likely = nlargest(
        200, candidates, key=lambda line: len(words.intersection(re.findall(r"\w+", line.lower())))
    )
    return get_close_matches(key, likely, n=3, cutoff=0.45)


def _difference(lines: Sequence[str], start: int, stop: int, sent: Sequence[str]) -> tuple[int, str]:
    """The index of the first line that differs, and how it does. Words come before whitespace."""
    filled = [index for index in range(start, stop) if squeezed(lines[index])]
    pairs = list(zip(filled, filter(squeezed, sent), strict=False))
    for position, (index, line) in enumerate(pairs):
        # The first and last lines of `old` may be parts of lines.
        partial = position in (0, len(pairs) - 1) and squeezed(line) in squeezed(lines[index])
        if squeezed(line) != squeezed(lines[index]) and not partial:
            return index, f"Line {index + 1} {_other_words(lines[index], line)}."
    for index, line in pairs:
        real, given = indent_of(lines[index]), indent_of(line)
        if real != given and (given or index != pairs[0][0]):
            return index, f"Line {index + 1} is indented with {_spelt(real)}, and old with {_spelt(given)}."
    if len(pairs) < sum(map(bool, map(squeezed, sent))):
        return start, "It goes on past the file's lines."
    return start, "Spaces or blank lines differ."


def _other_words(real: str, sent: str) -> str:
    theirs, ours = real.split()[:_COMPARED], sent.split()[:_COMPARED]
    for kind, i, j, k, m in SequenceMatcher(None, theirs, ours, autojunk=False).get_opcodes():
        has, given = " ".join(theirs[i:j]), " ".join(ours[k:m])
        # Only the model's own words are quoted: a piece of the file's line could be a piece of a secret.
        if kind != "equal" and given:
            odd = next((c for c in has if not c.isascii() and c not in given), None)
            note = " (letter case)" if has.lower() == given.lower() else f" (U+{ord(odd):04X})" if odd else ""
            return f"differs where old has `{given[:80]}`{note}"
    return "has text that old leaves out"


def _spelt(indent: str) -> str:
    counts = {"tab": indent.count("\t"), "space": indent.count(" ")}
    return " and ".join(f"{n} {name}{'s' * (n > 1)}" for name, n in counts.items() if n) or "nothing"
