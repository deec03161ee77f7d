"""A conversation as a document for people."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ticketsmith.agent.chat.journal import Turn
from ticketsmith.agent.tools.ask import Ask
from ticketsmith.agent.tools.base import Call, ToolError
from ticketsmith.records.messages import Reply

if TYPE_CHECKING:
    from docx.text.paragraph import Paragraph
    from markdown_it.token import Token

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def in_words(call: Call) -> str:
    """A question, a plan or a report, as Markdown."""
    if isinstance(call, Ask):
        return call.question
    parts = []
    for name, value in call.model_dump(mode="json", exclude_unset=True).items():
        text = (
            "".join(f"\n- {_flat(item)}" for item in value) if isinstance(value, list) else f" {_flat(value)}"
        )
        parts.append(f"**{name.replace('_', ' ').capitalize()}:**{text}")
    return "\n\n".join(parts)


def _flat(value: object) -> str:
    return (
        ", ".join(f"{key}: {item}" for key, item in value.items()) if isinstance(value, dict) else str(value)
    )


def as_markdown(chat_id: str, turns: Sequence[Turn]) -> str:
    """Every turn, even those that compaction has taken from the model's view."""
    parts = [f"# Conversation {chat_id}"]
    for turn in turns:
        parts += ["## You", "\n".join(f"> {line}" for line in turn.text.splitlines()), "## Agent"]
        for event in turn.said:
            if isinstance(message := event.message, Reply):
                parts += [message.text, *_questions(message)]
            elif message.role == "tool" and message.name != Ask.tool_name():
                parts.append(f"- `` {event.headline.replace('``', '`')} ``{' (failed)' * message.is_error}")
    return "\n\n".join(filter(None, parts)) + "\n"


def _questions(reply: Reply) -> list[str]:
    try:
        return [Ask.parse(call.arguments).question for call in reply.calls if call.name == Ask.tool_name()]
    except ToolError:
        return []


def write_docx(markdown: str, path: Path) -> None:
    from docx import Document
    from markdown_it import MarkdownIt

    document = Document()
    around: list[Token] = []
    for token in MarkdownIt("commonmark", {"html": False}).parse(_NOT_XML.sub("", markdown)):
        if token.nesting:
            around = [*around, token] if token.nesting > 0 else around[:-1]
        elif token.type in ("fence", "code_block"):
            document.add_paragraph().add_run(token.content.rstrip("\n")).font.name = "Consolas"
        elif token.type == "inline":
            _fill(document.add_paragraph(style=_style(around)), token.children or [])
    document.save(str(path))


def _style(around: "Sequence[Token]") -> str | None:
    styles = {"ul": "List Bullet", "ol": "List Number", "blockquote": "Quote"}
    styles |= {f"h{level}": f"Heading {level}" for level in range(1, 7)}
    return next((styles[token.tag] for token in reversed(around) if token.tag in styles), None)


def _fill(paragraph: "Paragraph", pieces: "Sequence[Token]") -> None:
    depths = {"strong": 0, "em": 0}
    for piece in pieces:
        if piece.tag in depths:
            depths[piece.tag] += piece.nesting
            continue
        run = paragraph.add_run("\n" if piece.type.endswith("break") else _NOT_XML.sub("", piece.content))
        run.bold, run.italic = bool(depths["strong"]) or None, bool(depths["em"]) or None
        if piece.type == "code_inline":
            run.font.name = "Consolas"
