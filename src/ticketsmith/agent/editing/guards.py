"""Refuses new text that only stands in for real content, since writing it would lose that content."""

import re
from collections.abc import Sequence

from ticketsmith.agent.editing.document import Document, split_lines
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.masking import MARK

_COMMENT = re.compile(r"(?:#|//|\{?/\*|<!--|--|;|%|\(|\[|(?=\.\.\.|…))[\s*#/]*(.*?)[\s*/>})\]-]*")
_CODE = (
    r"(?:code|file|class(?:es)?|functions?|methods?|imports|implementation|contents?|tests|lines|logic|module"
    r"|component|config\w*|body|everything(?: else)?|rest)"
)
_SAME = r"(?:unchanged|(?:the )?same(?: as (?:before|above))?|as (?:before|is)|omitted(?: for brevity)?|here)"
_PLACEHOLDER = re.compile(
    rf"""
    (?:\.\.\.|…).*\b(?:rest|remaining|existing|previous|original|unchanged|omitted|same\ as)\b.*
    | (?:the\ |keep\ )?(?:rest\ of|remaining|existing|previous|original|other)\b.*\b(?:{{code}})\ ?(?:\.\.\.|…)
    | (?:the\ )?(?:rest|remainder)\ of\ (?:the\ |your\ )?(?:{{code}})\.?
    | (?:the\ |all\ )?(?:(?:rest\ of|remaining|existing|previous|original|other)\ (?:\w+\ ){{0,2}})?(?:{{code}})
      \ (?:(?:is|are|remains?|stays?|goes)\ )?(?:{{same}})[.…]*
    | unchanged[.…]*
    """.replace("{code}", _CODE.replace(" ", r"\ ")).replace("{same}", _SAME.replace(" ", r"\ ")),
    re.IGNORECASE | re.VERBOSE,
)


def refuse_placeholder(old: str, new: str) -> None:
    """A comment such as "rest unchanged" is harmless unless code goes as it comes."""
    before, after = ({line.strip() for line in split_lines(text)} for text in (old, new))
    if not before - after - {""}:
        return
    for line in sorted(after - before):
        if len(line) < 120 and (comment := _COMMENT.fullmatch(line)) and _PLACEHOLDER.fullmatch(comment[1]):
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
