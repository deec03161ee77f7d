"""Definitions, imports, outlines and syntax errors, read with tree-sitter."""

from __future__ import annotations

import importlib
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ticketsmith.languages.registry import Language, language_of

if TYPE_CHECKING:
    import tree_sitter
    from tree_sitter import Node

KINDS = ("class", "interface", "module", "method", "function", "test", "type", "macro", "variable")
"""When two patterns capture one node, the earlier kind wins."""
CALLABLES = frozenset({"function", "method", "test"})
_WRAPPERS = frozenset({"decorated_definition", "template_declaration"})
_LONGEST_SIGNATURE = 160
_DEEPEST_NAME = 8


@dataclass(frozen=True)
class Definition:
    """Lines count from 1, include both ends, and take in decorators and attributes."""

    name: str
    qualified_name: str
    kind: str
    start: int
    end: int
    signature: str


@dataclass(frozen=True)
class Structure:
    definitions: list[Definition]
    imports: list[str]
    """Modules or paths, as the source spells them."""


def structure(path: str, source: bytes) -> Structure:
    """What a file defines, outer before inner in the file's order, and what it imports."""
    language = language_of(path)
    if language is None:
        return Structure([], [])
    from tree_sitter import QueryCursor

    found: dict[int, tuple[str, Node, str]] = {}
    imports: list[str] = []
    for _, captures in QueryCursor(_query(language)).matches(_parse(language, source)):
        if "import" in captures:
            imports += _imported(captures["import"][0])
            continue
        kind = next(kind for kind in KINDS if kind in captures)
        node = captures[kind][0]
        if node.id not in found or KINDS.index(kind) < KINDS.index(found[node.id][0]):
            names = [*captures.get("owner", []), captures["name"][0]]
            found[node.id] = kind, node, ".".join(map(_text, names))
    return Structure(_nest(list(found.values()), source), list(dict.fromkeys(imports)))


def definitions(path: str, source: bytes) -> list[Definition]:
    return structure(path, source).definitions


def outline(path: str, source: bytes) -> str:
    """One line a definition: its lines and its signature, indented by depth."""
    lines = []
    enclosing: list[Definition] = []
    for definition in definitions(path, source):
        while enclosing and enclosing[-1].end < definition.end:
            enclosing.pop()
        indent = "  " * min(len(enclosing), _DEEPEST_NAME)
        lines.append(f"{indent}{definition.start}-{definition.end} {definition.signature}")
        enclosing.append(definition)
    return "\n".join(lines)


def syntax_errors(path: str, source: bytes) -> list[int]:
    """The lines that the grammar cannot read. Grammars lag their languages, so compare before with after."""
    language = language_of(path)
    if language is None:
        return []
    lines = set()
    pending = [_parse(language, source)]
    while pending:
        node = pending.pop()
        if not node.has_error:
            continue
        broken = [child for child in node.children if child.has_error]
        if node.is_error or not broken:
            lines.add(node.start_point.row + 1)
        pending += broken
    return sorted(lines)


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    import tree_sitter

    module, _, function = language.grammar.partition(":")
    return tree_sitter.Language(getattr(importlib.import_module(module), function)())


@cache
def _query(language: Language) -> tree_sitter.Query:
    from tree_sitter import Query

    folder = Path(__file__).with_name("queries")
    patterns = [(folder / f"{name}.scm").read_text(encoding="utf-8") for name in language.queries]
    return Query(_grammar(language), "\n".join(patterns))


def _parse(language: Language, source: bytes) -> Node:
    from tree_sitter import Parser

    return Parser(_grammar(language)).parse(source).root_node


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")


def _imported(node: Node) -> list[str]:
    """Python's `from a import b` may name a module or a symbol, so it is given whole, as `a.b`."""
    if node.type not in ("import_statement", "import_from_statement"):
        return [_text(node)]
    names = [_text(name.child_by_field_name("name") or name) for name in node.children_by_field_name("name")]
    module = node.child_by_field_name("module_name")
    if module is None:
        return names
    package = _text(module)
    return [f"{package}{'' if package.endswith('.') else '.'}{name}" for name in names] or [package]


def _nest(found: list[tuple[str, Node, str]], source: bytes) -> list[Definition]:
    nested = []
    enclosing: list[tuple[int, str, str]] = []
    for kind, node, name in sorted(found, key=lambda entry: (entry[1].start_byte, -entry[1].end_byte)):
        while enclosing and enclosing[-1][0] <= node.start_byte:
            enclosing.pop()
        parts = [name] if kind == "test" else re.split(r"\.|::", name)
        if kind == "function" and (len(parts) > 1 or (enclosing and enclosing[-1][1] in KINDS[:2])):
            kind = "method"
        qualified_name = ".".join([*(outer for _, _, outer in enclosing[-_DEEPEST_NAME:]), *parts])
        row, column = node.end_point
        start, end = _first_row(node) + 1, row + 1 if column else row
        nested.append(Definition(parts[-1], qualified_name, kind, start, end, _signature(node, source)))
        enclosing.append((node.end_byte, kind, ".".join(parts)))
    return nested


def _first_row(node: Node) -> int:
    if (parent := node.parent) and parent.type in _WRAPPERS:
        return parent.start_point.row
    while node.type.endswith("_item") and (before := node.prev_sibling) and before.type == "attribute_item":
        node = before
    return node.start_point.row


def _signature(node: Node, source: bytes) -> str:
    body = node.child_by_field_name("body")
    end = min(body.start_byte if body else node.end_byte, node.start_byte + 4 * _LONGEST_SIGNATURE)
    head = source[node.start_byte : end].decode(errors="replace")
    head = re.split(r"\n\s*#", head)[0] if body else head.partition("\n")[0]
    signature = " ".join(head.split()).rstrip("{: ")
    return signature if len(signature) <= _LONGEST_SIGNATURE else signature[:_LONGEST_SIGNATURE] + "…"
