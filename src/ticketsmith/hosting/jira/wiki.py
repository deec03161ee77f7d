"""Wiki markup, in which Jira Data Center keeps text."""

import re
from collections.abc import Iterator
from itertools import groupby

from markdown_it.tree import SyntaxTreeNode

from ticketsmith.hosting import markup

_MACRO = re.compile(
    r"(?<![\\{])\{(code|noformat|quote|panel)(?::([^{}\n]*+))?\}(.*?)(?:\{\1\}|\Z)", re.DOTALL
)
_CELL = re.compile(r"\|++((?:\\.|\[[^\[\]]*+\]|[^|])++)")
_INLINE = re.compile(
    r"""\\(?P<escaped>[^\w\s]|_)
    |\{\{(?P<code>(?:\\.|[^{}\n]|\{[^{}\n]*+\}|\{(?!\{))++)\}\}
    |\[(?:(?P<label>(?:\\.|[^\[\]|\n])*+)\|)?(?P<link>(?:https?|mailto):[^\[\]|\n]++)(?:\|[^\[\]\n]*+)?\]
    |\[~(?:accountid:)?(?P<user>[^\[\]\n]++)\]
    |!(?P<image>[^\s!|]++(?<=\w))(?<!^.)(?:\|[^!\n]*+)?!(?!\w)
    |(?P<colour>\{(?:color|anchor)(?::[^{}\n]*+)?\})
    |(?<![\w*-])(?P<mark>[*_-])(?![\s*_-])(?P<marked>(?:\\.|(?!(?P=mark)).){1,500}+)(?<!\s)(?P=mark)(?!\w)
    |(?P<literal><[A-Za-z/!?][^<>\n]*+>|&\w{1,32};)""",
    re.VERBOSE,
)
_TO_MARKDOWN = {"*": "**", "_": "*", "-": "~~"}
_TO_WIKI = {"strong": "*", "em": "_", "s": "-"}
_SPECIAL = re.compile(r"[{}\[\]|!*^~]|(?<!\w)[-+_#]|[-+_](?!\w)|\?(?=\?)")


def to_markdown(wiki: str | None, depth: int = 0) -> str:
    parts = _MACRO.split((wiki or "").replace("\r\n", "\n")) if depth < 3 else [wiki or ""]
    blocks = [_prose(parts[0])]
    for index in range(1, len(parts), 4):
        macro, options, content, after = parts[index : index + 4]
        if macro in ("quote", "panel"):
            blocks.append(markup.quoted(to_markdown(content, depth + 1)))
        else:
            blocks.append(markup.code_block(content, options if options and options.isalnum() else ""))
        blocks.append(_prose(after))
    return "\n\n".join(filter(None, blocks))


def _prose(wiki: str) -> str:
    lines: list[str] = []
    for is_table, group in groupby(map(str.strip, wiki.split("\n")), key=lambda line: line.startswith("|")):
        if is_table:
            lines.append(markup.table([_inline(cell) for cell in _CELL.findall(row)] for row in group))
        else:
            lines.extend(map(_line, group))
    return "\n".join(lines).strip("\n")


def _line(line: str) -> str:
    start, _, rest = line.partition(" ")
    if re.fullmatch(r"h[1-6]\.", start):
        return f"{'#' * int(start[1])} {_inline(rest)}"
    if start == "bq.":
        return f"> {_inline(rest)}"
    if rest and re.fullmatch(r"[*#]{1,10}|-", start):
        *outer, own = ("1. " if mark == "#" else "- " for mark in start)
        return " " * len("".join(outer)) + own + _inline(rest)
    return "---" if line == "----" else _inline(line)


def _inline(wiki: str) -> str:
    return _INLINE.sub(_span, wiki)


def _span(found: re.Match[str]) -> str:
    if escaped := found["escaped"]:
        return "\n" if escaped == "\\" else escaped
    if code := found["code"]:
        return markup.code_span(re.sub(r"\\([^\w\s]|_)", r"\1", code).replace("&#92;", "\\"))
    if link := found["link"]:
        return f"[{_inline(found['label'])}]({link})" if found["label"] else link
    if mark := found["mark"]:
        return _TO_MARKDOWN[mark] + _inline(found["marked"]) + _TO_MARKDOWN[mark]
    if image := found["image"]:
        return f"(attachment {image})" if "." in image else found[0]
    return f"@{found['user']}" if found["user"] else markup.literal(found["literal"] or "")


def from_markdown(markdown: str) -> str:
    return _blocks(markup.tree(markdown))


def _blocks(parent: SyntaxTreeNode) -> str:
    return "\n\n".join(map(_block, parent.children))


def _block(node: SyntaxTreeNode) -> str:
    match node.type:
        case "heading":
            return f"{node.tag}. {_words(node)}"
        case "fence" | "code_block":
            # Nothing can be escaped in here, so the text's own {noformat} must not look like the end.
            code = re.sub(r"(?i)\{(?=noformat)", "{\u2060", node.content)
            return f"{{noformat}}\n{code}{{noformat}}"
        case "blockquote":
            return f"{{quote}}\n{_blocks(node)}\n{{quote}}"
        case "bullet_list" | "ordered_list":
            return "\n".join(_items(node, ""))
        case "table":
            return "\n".join(_row(row) for part in node.children for row in part.children)
        case "hr":
            return "----"
    return _words(node)


def _items(node: SyntaxTreeNode, outer: str) -> Iterator[str]:
    marks = outer + ("#" if node.type == "ordered_list" else "*")
    for item in node.children:
        for index, child in enumerate(item.children):
            if child.type.endswith("_list"):
                yield from _items(child, marks)
            else:
                yield _block(child) if index else f"{marks} {_block(child)}"


def _row(row: SyntaxTreeNode) -> str:
    bar = "||" if row.children[0].type == "th" else "|"
    return bar + bar.join(_words(cell) or " " for cell in row.children) + bar


def _words(node: SyntaxTreeNode) -> str:
    inner = "".join(map(_words, node.children))
    match node.type:
        case "text":
            return _escaped(node.content)
        case "code_inline":
            return f"{{{{{_escaped(node.content)}}}}}"
        case "softbreak" | "hardbreak":
            return "\n"
        case "link":  # Any other target could be a user, and so a mention.
            target = str(node.attrs["href"])
            return f"[{inner}|{target}]" if target.startswith(("https://", "http://", "mailto:")) else inner
    return _TO_WIKI.get(node.type, "") + inner + _TO_WIKI.get(node.type, "")


def _escaped(text: str) -> str:
    # Two backslashes are a line break, so one is written as an entity.
    return "&#92;".join(_SPECIAL.sub(r"\\\g<0>", part) for part in text.split("\\"))
