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
    toolchains: tuple[str, ...]
    """`module:function` in `toolchains/`, for each way that such a project is built and tested."""


def _language(
    name: str, suffixes: str, toolchains: str = "", *, grammar: str = "", queries: str = ""
) -> Language:
    return Language(
        name=name,
        suffixes=tuple(suffixes.split()),
        grammar=f"tree_sitter_{grammar or name + ':language'}",
        queries=tuple((queries or name).split()),
        toolchains=tuple(toolchains.split()),
    )


_NODE, _JVM = "node:detect", "jvm:detect_maven jvm:detect_gradle"
_TYPED = "javascript typescript"
LANGUAGES = (
    _language("python", "py pyi pyw", "python:detect"),
    _language("javascript", "js jsx mjs cjs", _NODE),
    _language("typescript", "ts mts cts", _NODE, grammar="typescript:language_typescript", queries=_TYPED),
    _language("tsx", "tsx", _NODE, grammar="typescript:language_tsx", queries=_TYPED),
    _language("go", "go", "go:detect"),
    _language("rust", "rs", "rust:detect"),
    _language("java", "java", _JVM),
    _language("kotlin", "kt kts", _JVM),
    _language("ruby", "rb rake gemspec", "ruby:detect"),
    _language("csharp", "cs", "dotnet:detect", grammar="c_sharp:language"),
    _language("c", "c"),
    # A header may be either language, and the C++ grammar reads both.
    _language("cpp", "cc cpp cxx h hh hpp hxx", queries="c cpp"),
    _language("php", "php", grammar="php:language_php"),
)
TOOLCHAINS = tuple(
    dict.fromkeys(
        f"ticketsmith.languages.toolchains.{name}" for entry in LANGUAGES for name in entry.toolchains
    )
)
"""Each detector once, as `pkgutil.resolve_name` takes it."""
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def suffix_of(path: str) -> str:
    """The file name's last extension, in lower case and without the dot; empty when it has none."""
    _, dot, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if dot else ""


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(suffix_of(path))
