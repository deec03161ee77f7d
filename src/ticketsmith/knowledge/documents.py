"""What the index records of one file or one commit. A change here needs a new `shelf.FORMAT`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any

from ticketsmith.knowledge.words import Field, term, tokens, words
from ticketsmith.languages import roles
from ticketsmith.languages.registry import language_of, suffix_of
from ticketsmith.languages.syntax import Definition, structure

LARGEST_FILE = 1_000_000


class Role(IntEnum):
    SOURCE = 0
    TEST = 1
    SIDE = 2
    """Code beside the product: examples, benchmarks and copies of other projects."""
    DOCUMENTATION = 3
    OTHER = 4
    COMMIT = 5
    # The rest are not indexed.
    BINARY = 6
    GENERATED = 7
    SECRET = 8
    TOO_LARGE = 9


@dataclass
class Document:
    key: int
    role: Role
    text: bytes = b""
    definitions: list[Definition] = field(default_factory=list)
    labels: list[tuple[int, int, bool]] = field(default_factory=list)
    """Terms beyond the text's own words: the term, its passage, and whether it counts as an aside."""
    note: Any = None


_UNPARSED_CODE = re.compile(
    r"swift|scala|groovy|dart|lua|pl|pm|r|jl|exs?|erl|hs|mli?|cljs?|fs|vb|mm?|zig|nim|cu|pyx|pxd|f90|[ly]"
    r"|vue|svelte|astro|sh|bash|zsh|ps1|sql|tf|proto|sol"
)
_SIDE_FOLDER = re.compile(
    r"(?i)^(?!.*src/main/)(.*/)?"
    r"(docs?|examples?|samples?|demos?|tutorials?|\w*bench(marks?|es)?|_?vendor(ed)?|third_?party|c?extern(als)?)/"
)
_GENERATED_MARK = re.compile(rb"(?im)^\W*(@generated\b|(code |auto-?)generated\b.*do not edit)")
_PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----")
_MODULE_ENDING = re.compile(r"(/(__init__|index|mod))?\.\w+$")
_MINIFIED_LINE = 1000


def refusal(path: str, size: int) -> Role | None:
    """Why a file is not even read, if so."""
    if roles.holds_secrets(path):
        return Role.SECRET
    if roles.is_generated(path):
        return Role.GENERATED
    return Role.TOO_LARGE if size > LARGEST_FILE else None


def file_document(key: int, path: str, content: bytes) -> Document:
    role = _content_refusal(path, content) or _role(path)
    if role > Role.COMMIT:
        return Document(key, role)
    found = structure(path, content)
    labels = [*_path_labels(path), *_definition_labels(found.definitions)]
    imported = {token.decode(errors="replace").lower() for token in tokens(" ".join(found.imports))}
    labels += [(term(Field.IMPORT, name), 0, False) for name in imported]
    note = [[list(vars(definition).values()) for definition in found.definitions], found.imports]
    return Document(key, role, content, found.definitions, labels, note)


def commit_document(key: int, message: str, paths: list[str]) -> Document:
    labels = [(term(Field.FILE, path), 0, False) for path in paths]
    return Document(key, Role.COMMIT, message.encode(errors="replace"), labels=labels)


def module_path(path: str) -> str:
    """The path as an import would name it: no extension, and a package's main file stands for its folder."""
    return _MODULE_ENDING.sub("", path) or path


def endings(path: str) -> list[str]:
    """`a/b/c` gives `a/b/c`, `b/c` and `c`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]


def _content_refusal(path: str, content: bytes) -> Role | None:
    if b"\0" in content[:8000]:
        return Role.BINARY
    if not language_of(path) and _PRIVATE_KEY.search(content):
        return Role.SECRET
    minified = len(content) > _MINIFIED_LINE * (content.count(b"\n") + 5) and not roles.is_documentation(path)
    return Role.GENERATED if minified or _GENERATED_MARK.search(content[:1000]) else None


def _role(path: str) -> Role:
    if roles.is_test(path):
        return Role.TEST
    if language_of(path) or _UNPARSED_CODE.fullmatch(suffix_of(path)):
        return Role.SIDE if _SIDE_FOLDER.match(path) else Role.SOURCE
    return Role.DOCUMENTATION if roles.is_documentation(path) else Role.OTHER


def _path_labels(path: str) -> Iterator[tuple[int, int, bool]]:
    module = module_path(path)
    folders, _, name = module.rpartition("/")
    yield from ((term(Field.PATH, word), 0, False) for word in words(name))
    yield from ((term(Field.PATH, word), 0, True) for word in words(folders))
    yield from (
        (term(Field.FILE, end), 0, False) for end in {*endings(module.lower()), *endings(path.lower())}
    )


@lru_cache(maxsize=1000)
def _name_terms(name: str) -> list[int]:
    return [term(Field.NAME, word) for word in words(name)]


def _definition_labels(definitions: list[Definition]) -> Iterator[tuple[int, int, bool]]:
    for passage, definition in enumerate(definitions, 1):
        owner = definition.qualified_name.removesuffix(definition.name).rstrip(".").rpartition(".")[2]
        yield from [(word, passage, False) for word in _name_terms(definition.name)]
        yield from [(word, passage, True) for word in _name_terms(owner)]
        yield term(Field.SYMBOL, definition.name), passage, False
        if owner:
            yield term(Field.SYMBOL, f"{owner}.{definition.name}"), passage, False
