"""Atlassian Document Format, the JSON tree in which Jira Cloud keeps text."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from markdown_it.tree import SyntaxTreeNode

from ticketsmith.hosting import markup

Node = dict[str, Any]

_EMPHASIS = {"strong": "**", "em": "*", "strike": "~~"}
_MARKS = {"strong": "strong", "em": "em", "s": "strike"}
_CONTAINERS = {
    "bullet_list": "bulletList",
    "ordered_list": "orderedList",
    "list_item": "listItem",
    "blockquote": "blockquote",
    "table": "table",
    "tr": "tableRow",
}
_LISTS = ("bulletList", "orderedList", "taskList", "decisionList")
# Jira refuses a whole document in which a list item or a quote holds anything else.
_NESTABLE = ("paragraph", "codeBlock", "bulletList", "orderedList")


def to_markdown(node: Node | None) -> str:
    if not node:
        return ""
    kind, attributes, children = node["type"], node.get("attrs") or {}, node.get("content") or []
    match kind:
        case "text":
            return _marked(node)
        case "paragraph" | "taskItem" | "decisionItem" | "caption":
            return "".join(map(to_markdown, children))
        case "heading":
            return "#" * int(attributes.get("level", 1)) + " " + "".join(map(to_markdown, children))
        case "codeBlock":
            return markup.code_block(
                "".join(child.get("text", "") for child in children), attributes.get("language") or ""
            )
        case "blockquote" | "panel":
            return markup.quoted(_blocks(children))
        case "table":
            return markup.table([to_markdown(cell) for cell in row.get("content", [])] for row in children)
        case _ if kind in _LISTS:
            return "\n".join(_item(node, child, index) for index, child in enumerate(children))
        case _:
            return _leaf(kind, attributes) or _blocks(children, attributes.get("title", ""))


def _blocks(children: list[Node], title: str = "") -> str:
    return "\n\n".join(filter(None, [title, *map(to_markdown, children)]))


def _item(parent: Node, child: Node, index: int) -> str:
    text = to_markdown(child)
    if child["type"] in _LISTS:
        return markup.item(" ", text)
    if child["type"] == "taskItem":
        text = f"[{'x' if child['attrs'].get('state') == 'DONE' else ' '}] {text}"
    first = (parent.get("attrs") or {}).get("order", 1)
    return markup.item(f"{first + index}." if parent["type"] == "orderedList" else "-", text)


def _leaf(kind: str, attributes: Node) -> str:
    match kind:
        case "hardBreak":
            return "\n"
        case "rule":
            return "---"
        case "media" | "mediaInline":
            return "(attachment)"
        case "date":
            return f"{datetime.fromtimestamp(int(attributes['timestamp']) / 1000, UTC):%Y-%m-%d}"
        case "mention" | "emoji" | "status" | "inlineCard" | "blockCard" | "embedCard":
            return str(attributes.get("text") or attributes.get("shortName") or attributes.get("url") or "")
    return ""


def _marked(node: Node) -> str:
    marks = {mark["type"]: mark.get("attrs") or {} for mark in node.get("marks") or ()}
    before, words, after = node["text"].partition(node["text"].strip() or "\0")
    if not words:
        return str(before)
    words = markup.code_span(words) if "code" in marks else markup.literal(words)
    for mark in marks:
        words = f"{_EMPHASIS.get(mark, '')}{words}{_EMPHASIS.get(mark, '')}"
    if "link" in marks and marks["link"]["href"] != words:
        words = f"[{words}]({marks['link']['href']})"
    return f"{before}{words}{after}"


def from_markdown(markdown: str) -> Node:
    return {"type": "doc", "version": 1, "content": _children(markup.tree(markdown))}


def _children(node: SyntaxTreeNode) -> list[Node]:
    return [block for child in node.children for block in _block(child)]


def _block(node: SyntaxTreeNode) -> Iterator[Node]:
    match node.type:
        case "paragraph":
            yield {"type": "paragraph", "content": list(_inline(node, []))}
        case "heading":
            yield {
                "type": "heading",
                "attrs": {"level": int(node.tag[1])},
                "content": list(_inline(node, [])),
            }
        case "fence" | "code_block":
            language = {"language": node.info.split()[0]} if node.info.strip() else {}
            yield {
                "type": "codeBlock",
                "attrs": language,
                "content": list(_text(node.content.rstrip("\n"), [])),
            }
        case "hr":
            yield {"type": "rule"}
        case "th" | "td":
            paragraph = {"type": "paragraph", "content": list(_inline(node, []))}
            yield {"type": "tableHeader" if node.type == "th" else "tableCell", "content": [paragraph]}
        case "list_item" | "blockquote":
            content = list(_flattened(_children(node)))
            if not content or content[0]["type"] in _LISTS:
                content.insert(0, {"type": "paragraph", "content": []})
            yield {"type": _CONTAINERS[node.type], "content": content}
        case "thead" | "tbody":
            yield from _children(node)
        case _:
            order = {"attrs": {"order": node.attrs["start"]}} if "start" in node.attrs else {}
            yield {"type": _CONTAINERS[node.type], **order, "content": _children(node)}


def _flattened(blocks: list[Node]) -> Iterator[Node]:
    for block in blocks:
        if block["type"] in _NESTABLE:
            yield block
        elif block["type"] == "heading":
            yield {"type": "paragraph", "content": block["content"]}
        else:
            yield from _flattened(block.get("content", []))


def _inline(parent: SyntaxTreeNode, marks: list[Node]) -> Iterator[Node]:
    for node in parent.children:
        if node.type == "text":
            yield from _text(node.content, marks)
        elif node.type == "code_inline":  # Code combines with no mark but a link.
            yield from _text(
                node.content, [{"type": "code"}, *(mark for mark in marks if mark["type"] == "link")]
            )
        elif node.type in ("softbreak", "hardbreak"):
            yield {"type": "hardBreak"}
        elif node.type == "link" and node.attrs["href"]:
            yield from _inline(node, [*marks, {"type": "link", "attrs": {"href": node.attrs["href"]}}])
        else:
            mark = {"type": _MARKS.get(node.type)}
            yield from _inline(node, [*marks, mark] if mark["type"] and mark not in marks else marks)


def _text(text: str, marks: list[Node]) -> Iterator[Node]:
    if text:  # Jira refuses an empty text node.
        yield {"type": "text", "text": text, **({"marks": marks} if marks else {})}
