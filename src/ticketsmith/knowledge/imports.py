"""Which files of the repository an import means. Other projects' modules resolve to nothing."""

import posixpath
import re
from collections import defaultdict

from ticketsmith.knowledge.documents import endings, module_path
from ticketsmith.languages.registry import language_of
from ticketsmith.languages.roles import is_test

_FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "kotlin": "java"}


class Modules:
    """Resolves by path, as each language's convention lays files out. Build settings are not read."""

    def __init__(self, paths: list[str]) -> None:
        self._files: dict[tuple[str, str], list[str]] = defaultdict(list)
        self._packages = {posixpath.dirname(path) for path in paths if path.endswith("/__init__.py")}
        for path in paths:
            family = _family(path)
            if family == "go" and is_test(path):
                continue
            # Go and C# import folders; the others import files.
            name = posixpath.dirname(path) if family in ("go", "csharp") else module_path(path)
            if family == "csharp":
                name = name.replace(".", "/")
            for ending in {*endings("/" + name), *endings("/" + path)} if family else ():
                self._files[family, ending].append(path)

    def resolve(self, importer: str, imports: list[str]) -> list[str]:
        family = _family(importer)
        in_package = posixpath.dirname(importer) in self._packages
        found: list[str] = []
        for spelled in imports:
            for single in _ungrouped(spelled):
                options = (self._files.get((family, name)) for name in _readings(family, importer, single))
                files = next(filter(None, options), [])
                found += (
                    files
                    if family in ("go", "csharp")
                    else _nearest(importer, family, single, files, in_package)
                )
        return [path for path in dict.fromkeys(found) if path != importer]


def _family(path: str) -> str:
    language = language_of(path)
    return _FAMILIES.get(language.name, language.name) if language else ""


def _ungrouped(spelled: str) -> list[str]:
    """Rust's `a::{b, c::d}` gives `a::b` and `a::c::d`."""
    prefix, brace, group = spelled.partition("{")
    return [prefix + name for name in re.findall(r"[\w:]+", group)] if brace else [spelled]


def _readings(family: str, importer: str, spelled: str) -> list[str]:
    """The names to look for, best first. A leading slash anchors a name at the repository's root."""
    folder = "/" + posixpath.dirname(importer)
    beside = posixpath.normpath(posixpath.join(folder, spelled))
    if family == "javascript":
        if spelled.startswith("."):
            return [beside, module_path(beside), beside.rstrip("/") + "/index"]
        return [spelled[2:]] if spelled.startswith(("@/", "~/")) else []
    if family in ("c", "ruby") or spelled.endswith(".php"):
        return [beside, spelled.lstrip("./")]
    if family == "go":
        return ["/" + ending for ending in endings(spelled)[1:] or [spelled]]
    parts = re.findall(r"\w+", spelled.partition(" as ")[0])
    if family == "python" and spelled.startswith("."):
        ups = [".."] * (len(spelled) - len(spelled.lstrip(".")) - 1)
        return [posixpath.normpath(posixpath.join(folder, *ups, *parts[:end])) for end in (len(parts), -1)]
    if family == "rust":
        return _rust_readings(importer, parts)
    if family in ("php", "csharp"):
        # The first part of a namespace is often the project, which has no folder of its own.
        return ["/".join(parts), "/".join(parts[1:])]
    return ["/".join(parts), "/".join(parts[:-1])]


def _rust_readings(importer: str, parts: list[str]) -> list[str]:
    crate = (
        "/" + importer.rpartition("src/")[0] + "src"
        if "src/" in importer
        else "/" + posixpath.dirname(importer)
    )
    here = re.sub(r"/(lib|main)$", "", "/" + module_path(importer))
    start = {"crate": crate, "super": posixpath.dirname(here), "self": here}.get(parts[0] if parts else "")
    base, rest = (start, parts[1:]) if start else (here, parts)
    return [posixpath.join(base, *rest[:end]) for end in range(len(rest), 0, -1)]


def _nearest(importer: str, family: str, spelled: str, files: list[str], in_package: bool) -> list[str]:
    if family == "python" and not spelled.startswith("."):
        # `import json` is not `shop/formats/json.py`: a top-level name lies at a root or beside a script.
        top = re.escape(spelled.partition(".")[0])
        beside = "" if in_package else re.escape(posixpath.dirname(importer))
        files = [
            file
            for file in files
            if re.match(rf"((.*/)?(src|lib)/|{beside}/|([^/]+)/(?=\4/))?{top}[/.]", file)
        ]
    return sorted(files, key=lambda file: -len(posixpath.commonpath([importer, file])))[:1]
