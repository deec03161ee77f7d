"""Markdown building blocks for the services that keep text in other formats."""

import re
from collections.abc import Iterable, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode


@cache
def parser() -> MarkdownIt:
    """HTML in our text stays text, and a line break stays one, as in a comment on GitHub."""
    options = {"html": False, "breaks": True}
    return MarkdownIt("commonmark", options).enable(["table", "strikethrough"]).disable("image")


def tree(markdown: str) -> SyntaxTreeNode:
    # Only the folding is lost with these tags, which none of these services has.
    return SyntaxTreeNode(parser().parse(without_folds(markdown)))


def without_folds(markdown: str) -> str:
    return re.sub(r"(?m)^(?:<details>\s*)?<summary>(.*)</summary>$|^</?details>$", r"\1", markdown)


def literal(text: str) -> str:
    """Plain text that shows as written. Only what could be taken for hidden markup is set apart, as code."""
    return re.sub(r"<[A-Za-z/!?][^<>`\n]*+>|&#?\w{1,32};", lambda found: code_span(found[0]), text)


def code_span(code: str) -> str:
    ticks, space = _ticks(code, 1), " " if "`" in code else ""
    return f"{ticks}{space}{code}{space}{ticks}"


def code_block(code: str, language: str = "") -> str:
    ticks, code = _ticks(code, 3), code.strip("\n")
    return f"{ticks}{language}\n{code}\n{ticks}"


def _ticks(code: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in re.findall("`+", code))])


def quoted(markdown: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in markdown.split("\n"))


def item(marker: str, markdown: str) -> str:
    return f"{marker} " + markdown.replace("\n", "\n" + " " * (len(marker) + 1))


def table(rows: Iterable[Sequence[str]]) -> str:
    cells = [[" ".join(cell.replace("|", r"\|").split()) for cell in row] for row in rows]
    if not cells:
        return ""
    width = max(map(len, cells))
    lines = [cells[0] + [""] * (width - len(cells[0])), ["---"] * width, *cells[1:]]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
