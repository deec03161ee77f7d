"""The folder of segments that all repositories, branches and runs share.

There are no locks: a segment appears whole by a rename, is checked whenever it is read, and may be deleted
by anyone at any time, which only means that its documents are indexed again.
"""

import hashlib
import mmap
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ticketsmith.errors import SmithError
from ticketsmith.knowledge.arrays import Integers
from ticketsmith.knowledge.segment import Damaged, Keys, Segment, check, peek_keys

FORMAT = 1
"""Raise this whenever the same file would be indexed differently."""
MOST_BYTES = 2_000_000_000
MOST_SEGMENTS = 2000
_MOST_MAPPED = 64
"""A mapped segment takes memory only where it is searched, but it holds a file descriptor."""
_MOST_SCRAPS = 16
_SCRAP_TOKENS = 30_000


def key_of(name: str) -> int:
    return int.from_bytes(hashlib.blake2b(name.encode(errors="surrogateescape"), digest_size=8).digest())


class Wanted:
    """The documents that an index needs, by key, and which of them it has found so far."""

    def __init__(self, keys: Keys) -> None:
        self._order = np.argsort(keys)
        self._sorted = keys[self._order]
        self.missing = np.ones(len(keys), bool)
        self.segments = 0

    def find(self, keys: Keys) -> Integers:
        """The position of each key among the wanted, or -1 if it is unwanted or already found."""
        at = np.searchsorted(self._sorted, keys).clip(max=len(self._sorted) - 1)
        positions = self._order[at]
        return np.where((self._sorted[at] == keys) & self.missing[positions], positions, -1)

    def take(self, segment: Segment) -> "Part":
        positions = self.find(segment.keys)
        self.missing[positions[positions >= 0]] = False
        self.segments += 1
        return Part(segment, positions)


@dataclass(frozen=True)
class Part:
    segment: Segment
    positions: Integers
    """Where each of the segment's documents stands in this index, or -1."""


@dataclass(frozen=True)
class Shelf:
    folder: Path

    def gather(self, wanted: Wanted, kind: str) -> list[Part]:
        """The segments that hold wanted documents, fullest first.

        Every edit leaves a scrap of a segment. Once there are too many, they are passed over, so that their
        documents are indexed again as one.
        """
        if not wanted.missing.any():
            return []
        offers = []
        for path in self.folder.glob(f"*.{kind}{FORMAT}"):
            with suppress(OSError, Damaged):
                keys = peek_keys(path)
                if held := int((wanted.find(keys) >= 0).sum()):
                    offers.append((-held, len(keys), path, keys))
        parts, scraps = [], []
        for _, _, path, keys in sorted(offers):
            held = int((wanted.find(keys) >= 0).sum())
            if held and (segment := self._read(path, wanted.segments)):
                parts.append(wanted.take(segment))
                if _is_scrap(parts[-1]):
                    scraps.append(parts.pop())
        if len(scraps) <= _MOST_SCRAPS:
            return parts + scraps
        for scrap in scraps:
            wanted.missing[scrap.positions[scrap.positions >= 0]] = True
        return parts

    def put(self, segment: Segment, wanted: Wanted, kind: str) -> Part:
        name = hashlib.blake2b(segment.keys.tobytes(), digest_size=16).hexdigest()
        path = self.folder / f"{name}.{kind}{FORMAT}"
        try:
            self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".partial", delete=False) as file:
                file.write(segment.encode())
            Path(file.name).replace(path)
        except OSError as error:
            raise SmithError(
                f"Cannot write the index in {self.folder}: {error.strerror}. Make room, or set SMITH_HOME."
            ) from error
        return wanted.take(self._read(path, wanted.segments) or segment)

    def trim(self, most_bytes: int = MOST_BYTES, most_segments: int = MOST_SEGMENTS) -> None:
        """Delete what was used longest ago, until the rest fits."""
        found = []
        for path in self.folder.glob("*.*"):
            with suppress(OSError):
                found.append((path.stat(), path))
        total = 0
        for number, (status, path) in enumerate(sorted(found, key=lambda pair: -pair[0].st_mtime_ns), 1):
            total += status.st_size
            if total > most_bytes or number > most_segments:
                with suppress(OSError):
                    path.unlink()

    def _read(self, path: Path, held: int) -> Segment | None:
        """`held` is how many segments the index has already."""
        try:
            with path.open("rb") as file:
                check(data := file.read())
                with suppress(OSError):
                    os.utime(path)
                if held >= _MOST_MAPPED:
                    return Segment.decode(data)
                return Segment.decode(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        except Damaged:
            with suppress(OSError):
                path.unlink()
        except OSError:
            pass
        return None


def _is_scrap(part: Part) -> bool:
    in_use = part.positions >= 0
    tokens = part.segment.lengths[in_use.repeat(part.segment.passage_counts)].sum()
    return bool(tokens + 50 * in_use.sum() < _SCRAP_TOKENS)
