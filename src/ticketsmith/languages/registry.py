"""One entry per language. To add one, write its query in `queries/` and its line in `LANGUAGES`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Language:
    name: str
    suffixes: tuple[str, ...]
    grammar: str
    """`module:function` of the tree-sitter wheel."""
    queries: tuple[str, ...]
    """Files in `queries/`. Each pattern captures an `@import`, or a `@name` and a node labelled by kind."""


def _language(name: str, suffixes: str, grammar: str = "", queries: str = "") -> Language:
    return Language(
        name=name,
        suffixes=tuple(suffixes.split()),
        grammar=f"tree_sitter_{grammar or name + ':language'}",
        queries=tuple((queries or name).split()),
    )


LANGUAGES = (
    _language("python", "py pyi pyw"),
    _language("javascript", "js jsx mjs cjs"),
    _language("typescript", "ts mts cts", "typescript:language_typescript", "javascript typescript"),
    _language("tsx", "tsx", "typescript:language_tsx", "javascript typescript"),
    _language("go", "go"),
    _language("rust", "rs"),
    _language("java", "java"),
    _language("ruby", "rb rake gemspec"),
    _language("csharp", "cs", "c_sharp:language"),
    _language("c", "c"),
    # A header may be either language, and the C++ grammar reads both.
    _language("cpp", "cc cpp cxx h hh hpp hxx", queries="c cpp"),
    _language("php", "php", "php:language_php"),
    _language("kotlin", "kt kts"),
)
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def suffix_of(path: str) -> str:
    """The file name's last extension, in lower case and without the dot; empty when it has none."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(suffix_of(path))
