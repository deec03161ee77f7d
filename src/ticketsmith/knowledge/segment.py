"""A segment: the inverted index of a batch of documents, written once and never changed.

A document is a file or a commit. It is made of passages: first whatever lies outside all definitions,
then one passage for each definition.
"""

import json
from dataclasses import dataclass
from mmap import mmap
from pathlib import Path
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.uint64]

_LAYOUT = {
    "keys": "<u8",
    "passage_counts": "<u4",
    "note_ends": "<u4",
    "lengths": "<u4",
    "terms": "<u4",
    "term_starts": "<u4",
    "passages": "<u4",
    "main": "u1",
    "aside": "u1",
    "roles": "u1",
    "notes": "u1",
}
"""Widest first, so that every array is aligned."""
_HEADER_BYTES = 8 * (1 + len(_LAYOUT))


class Damaged(Exception):
    """The file is not as it was written."""


@dataclass(frozen=True, eq=False)
class Segment:
    # One entry a document.
    keys: Keys
    roles: NDArray[np.uint8]
    passage_counts: NDArray[np.uint32]
    note_ends: NDArray[np.uint32]
    # One entry a passage: its number of tokens.
    lengths: NDArray[np.uint32]
    # One entry a term, sorted, with where its postings start.
    terms: NDArray[np.uint32]
    term_starts: NDArray[np.uint32]
    # One entry a posting, by term and then by passage.
    passages: NDArray[np.uint32]
    main: NDArray[np.uint8]
    aside: NDArray[np.uint8]
    # The documents' notes, as JSON, end to end.
    notes: NDArray[np.uint8]

    def note(self, document: int) -> Any:
        start = self.note_ends[document - 1] if document else 0
        return json.loads(self.notes[start : self.note_ends[document]].tobytes())

    def encode(self) -> bytes:
        """A checksum, the length of each array, then the arrays."""
        arrays = [getattr(self, name).astype(kind, copy=False) for name, kind in _LAYOUT.items()]
        body = b"".join([np.array([len(array) for array in arrays], "<u8").tobytes(), *arrays])
        return crc32(body).to_bytes(8, "little") + body

    @classmethod
    def decode(cls, data: bytes | mmap) -> "Segment":
        """The arrays are views of `data`, which must have passed `check`."""
        arrays: dict[str, Any] = {}
        offset = _HEADER_BYTES
        counts = np.frombuffer(data, "<u8", len(_LAYOUT), 8).tolist()
        for (name, kind), count in zip(_LAYOUT.items(), counts, strict=True):
            arrays[name] = np.frombuffer(data, kind, count, offset)
            offset += arrays[name].nbytes
        return cls(**arrays)


def check(data: bytes) -> None:
    if len(data) < _HEADER_BYTES or crc32(memoryview(data)[8:]) != int.from_bytes(data[:8], "little"):
        raise Damaged


def peek_keys(path: Path) -> Keys:
    """Which documents a segment claims to hold, without reading the rest. Unchecked until it is decoded."""
    with path.open("rb") as file:
        count = int.from_bytes(file.read(_HEADER_BYTES)[8:16], "little")
        if not 0 < 8 * count <= path.stat().st_size - _HEADER_BYTES:
            raise Damaged
        return np.frombuffer(file.read(8 * count), "<u8")
