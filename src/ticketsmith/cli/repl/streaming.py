"""Markdown that is shown as it arrives."""

from collections.abc import Iterable
from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, Markdown, MarkdownElement
from rich.padding import Padding
from rich.segment import Segment
from rich.syntax import Syntax

from ticketsmith.cli.display import harmless

WIDEST = 120
"""Longer lines of prose are hard to read."""


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        self.text.justify = "left"
        yield self.text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        code = Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)
        yield Padding(code, (0, 0, 0, 2))


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = {
        **Markdown.elements,
        "heading_open": _Heading,
        "fence": _Code,
        "code_block": _Code,
    }

    def __init__(self, text: str) -> None:
        super().__init__("", hyperlinks=False)
        # With HTML on, a type such as List<String> would vanish as a tag.
        self.parsed = _parser().parse(harmless(text))


def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])


class Prose:
    """Markdown without blank lines around it. `last` keeps only that many lines, from its end."""

    def __init__(self, text: str, last: int | None = None) -> None:
        self.text, self._last = text, last

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterable[Segment]:
        narrowed = options.update(width=min(options.max_width, WIDEST), height=None)
        lines = console.render_lines(_Markdown(self.text), narrowed, pad=False)
        filled = [number for number, line in enumerate(lines) if any(part.text.strip() for part in line)]
        for line in lines[filled[0] : filled[-1] + 1][-(self._last or len(lines)) :] if filled else ():
            while line and not line[-1].text.strip():
                line.pop()
            yield from (*line, Segment.line())


def settled(text: str) -> tuple[str, str]:
    """The blocks that further text cannot change, and the rest."""
    lines = text.split("\n")
    whole = _parser().parse("\n".join(lines[:-1]))
    start = max((token.map[0] for token in whole if token.level == 0 and token.map), default=0)
    return "\n".join(lines[:start]), "\n".join(lines[start:])
