"""Refuses new text that only stands in for real content, since writing it would lose that content."""

import re
from collections.abc import Sequence

from ticketsmith.agent.editing.document import Document, split_lines
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.masking import MARK

_COMMENT = re.compile(r"(?:#|//|\{?/\*|<!--|--|;|%|\(|\[|(?=\.\.\.|…))[\s*#/(\[]*(.*?)[\s*/>})\]-]*")
_DOTS = r"(?:\.\.\.|…)"
_REST = r"(?:rest of|remaining|existing|previous|original|other)"
_CODE = (
    r"(?:code|file|class(?:es)?|functions?|methods?|imports|implementation|contents?|tests|lines|logic|module"
    r"|component|config\w*|body|everything(?: else)?|rest)"
)
_SAME = r"(?:unchanged|(?:the )?same(?: as (?:before|above))?|as (?:before|is)|omitted(?: for brevity)?|here)"
_PLACEHOLDERS = (
    rf"{_DOTS} \(?(?:(?:the |keep |your )?{_REST}|.*\b(?:unchanged|omitted|same as))\b.*",
    rf"{_DOTS}?(?:the |keep )?{_REST}\b.*\b{_CODE} ?{_DOTS}",
    rf"{_DOTS}?(?:the )?(?:rest|remainder) of (?:the |your )?{_CODE}\.?",
    rf"(?:the |all )?(?:{_REST} (?:\w+ ){{0,2}})?{_CODE} (?:(?:is|are|remains?|stays?|goes) )?{_SAME}[.…]*",
    r"unchanged[.…]*",
)


def refuse_placeholder(old: str, new: str) -> None:
    """A comment such as "rest unchanged" is harmless unless code goes as it comes."""
    before, after = ({line.strip() for line in split_lines(text)} for text in (old, new))
    if not before - after - {""}:
        return
    for line in sorted(after - before):
        comment = _COMMENT.fullmatch(line) if len(line) < 120 else None
        if comment and re.fullmatch("|".join(_PLACEHOLDERS), comment[1], re.IGNORECASE):
            raise ToolError(
                f"Not changed: `{line}` looks like a placeholder for code that this would delete. "
                "Write that code out, or change only the lines you mean to with edit_file."
            )


def refuse_mask(document: Document, content: str) -> None:
    """A whole-file write cannot carry a secret that the model never saw."""
    present = set(document.lines)
    if any(MARK in line and line not in present for line in split_lines(content)):
        raise ToolError(
            f"Not changed: {MARK} is how secrets are hidden from you, and writing it could destroy one in "
            f"{document.name}. Change the other text with edit_file."
        )


def refuse_line_numbers(document: Document, new: str) -> None:
    if sum(_is_numbered_copy(line, document.lines) for line in split_lines(new)) > 1:
        raise ToolError("Not changed: the new text has read_file's line numbers in it. Leave them out.")


def _is_numbered_copy(line: str, lines: Sequence[str]) -> bool:
    found = re.fullmatch(r"([1-9]\d{0,8}) (.*\S.*)", line[:500])
    return bool(found and int(found[1]) <= len(lines) and lines[int(found[1]) - 1] == found[2])
