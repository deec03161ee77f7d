"""Translates the indentation that a model wrote into the one that the file uses."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def _width(indent: str) -> int:
    return len(indent.expandtabs(4))


def _step(lines: Sequence[str]) -> str:
    """What one more level usually adds. A single space is alignment, as in a block comment."""
    indents = [indent_of(line) for line in lines if line.strip()]
    steps = Counter(
        b.removeprefix(a) for a, b in pairwise(indents) if b.startswith(a) and b not in (a, a + " ")
    )
    return min(steps, key=lambda step: (-steps[step], len(step)), default="")


def same_shape(pairs: Sequence[tuple[str, str]]) -> bool:
    """Whether the model's lines nest as the file's do. In Python or YAML, other nesting is other code."""
    widths = sorted({(_width(indent_of(sent)), _width(indent_of(real))) for sent, real in pairs})
    return all(a[0] < b[0] and a[1] < b[1] for a, b in pairwise(widths))


def reindent(new: Sequence[str], pairs: Sequence[tuple[str, str]], file: Sequence[str]) -> list[str]:
    """`new` in the file's indentation. Each pair is a line as the model sent it and as the file has it."""
    if all(indent_of(sent) == indent_of(real) for sent, real in pairs) and not _mixes(new, file):
        return list(new)
    known = {_width(indent_of(sent)): indent_of(real) for sent, real in pairs}
    sent_step = _width(_step(new)) or 4
    real_step = _step(file) or " " * sent_step
    if "\t" in known[max(known)]:
        real_step = "\t"
    if len(known) > 1:
        low, high = min(known), max(known)
        sent_step = round(_width(real_step) * (high - low) / (_width(known[high]) - _width(known[low]))) or 1

    def translated(width: int) -> str:
        anchor = max((other for other in known if other <= width), default=min(known))
        levels, spaces = divmod(width - anchor, sent_step)
        kept = known[anchor][: max(0, len(known[anchor]) + levels * len(real_step))]
        return kept + real_step * levels + " " * spaces

    return [translated(_width(indent_of(line))) + line.lstrip(" \t") if line.strip() else "" for line in new]


def _mixes(new: Sequence[str], file: Sequence[str]) -> bool:
    ours, theirs = _step(new), _step(file)
    return bool(ours and theirs) and ours[0] != theirs[0]
