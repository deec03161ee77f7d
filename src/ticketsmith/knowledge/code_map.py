"""Picks from code-map.yaml the words that people wrote. The rest is bulk that the index knows better."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from zlib import crc32

from ticketsmith.config.documents import Document

CODE_MAP_PATH = ".smith/code-map.yaml"
CHECKSUMS = "generated"
"""The key under which `smith init` lists a checksum of each description that it wrote."""
OUR_COMMENT = re.compile(r"(?m)^(# smith: .*|<!-- smith: .*-->)\n?")

MOST_CHARACTERS = 1500
_STRUCTURE = frozenset({"name", "path", "file", "type", "depends_on", "interfaces", "dependency_graph"})
_SMALL_MAP = 600
_MOST_COMMENTS = 200


@dataclass(frozen=True)
class Annotation:
    text: str
    path: str = ""
    """The file or folder that it is about; empty for the whole repository."""


def checksum(description: str) -> str:
    return f"{crc32(description.encode()) & 0xFFFFFF:06x}"


def read_annotations(text: str) -> list[Annotation]:
    content = Document(CODE_MAP_PATH).read(text)
    if CHECKSUMS not in content and len(text) <= _SMALL_MAP:
        return [Annotation(text)] if text else []
    generated = set(str(content.pop(CHECKSUMS, "")).split())
    found = list(_prose(content, generated, label="", path=""))
    said = "\n".join(annotation.text for annotation in found)
    comments = re.findall(r"(?m)(?:^| )# *(\S.*)", OUR_COMMENT.sub("", text))[:_MOST_COMMENTS]
    # A # may also stand inside a value, which is then either generated or already among those found.
    values = said + repr(content)
    return [Annotation(comment) for comment in comments if comment.strip("'\" ") not in values] + found


def annotations_for(annotations: Sequence[Annotation], likely_files: Sequence[str]) -> str:
    """All of them if they are few; else those on the whole repository and on the likely files."""
    chosen = list(annotations)
    if sum(len(annotation.text) for annotation in chosen) > MOST_CHARACTERS:
        chosen = [a for file in likely_files for a in annotations if _covers(a.path, file)]
        chosen = [annotation for annotation in annotations if not annotation.path] + chosen
    text = "\n".join(dict.fromkeys(annotation.text for annotation in chosen))
    cut = f"\n[Cut here. Read {CODE_MAP_PATH} for the rest.]" if len(text) > 2 * MOST_CHARACTERS else ""
    return text and f"# From {CODE_MAP_PATH}\n{text[: 2 * MOST_CHARACTERS]}{cut}"


def _covers(place: str, file: str) -> bool:
    return bool(place) and f"{file}/".startswith(f"{place.removeprefix('./').rstrip('/')}/")


def _prose(value: object, generated: set[str], label: str, path: str) -> Iterator[Annotation]:
    if isinstance(value, list):
        for item in value:
            yield from _prose(item, generated, label, path)
    elif isinstance(value, dict):
        path = str(value.get("file") or value.get("path") or path)
        label = str(value.get("name") or value.get("file") or value.get("path") or label)
        for key, item in value.items():
            if key not in _STRUCTURE:
                yield from _prose(item, generated, label if key == "does" else f"{label} {key}".strip(), path)
    elif isinstance(value, str) and value and checksum(value) not in generated:
        yield Annotation(f"{label}: {value.strip()}", path)
