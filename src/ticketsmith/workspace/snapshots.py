"""Keeps earlier versions of a folder's files, so that a change can be taken back. It needs no repository."""

import asyncio
import difflib
import hashlib
import os
import stat
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError
from ticketsmith.records.changes import FileChange
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.git import WITHOUT_USER_CONFIG, git

LARGEST_FILE = 10_000_000
LARGEST_TOTAL = 500_000_000
KEPT_SECONDS = 30 * 24 * 3600
_LARGEST_DIFF = 200_000
_SETTLED_NANOSECONDS = 2 * 10**9


class Snapshots:
    """A version is a file's mode and digest: `100644 9f86d0...`. One too large to keep has no digest."""

    def __init__(self, store: Path, root: Path, environment: Environment) -> None:
        self._store, self._root, self._environment = store, root, environment
        self._known: dict[str, tuple[tuple[int, ...], str]] = {}
        self._room = LARGEST_TOTAL
        self._is_swept = False

    def take(self, paths: Iterable[str]) -> dict[str, str]:
        """The version of each that exists, by its full path."""
        self._sweep()
        places = (os.path.join(self._root, path) for path in paths)  # noqa: PTH118
        return {place: version for place in places if (version := self._version(place))}

    def diff(self, change: FileChange) -> str:
        """The hunks of a unified diff; nothing for what is large or not text."""
        with suppress(OSError):
            old, new = self._content(change.before), self._content(change.after)
            if len(old) + len(new) <= _LARGEST_DIFF and b"\0" not in old + new:
                before, after = (side.decode(errors="replace").splitlines() for side in (old, new))
                return "\n".join(list(difflib.unified_diff(before, after, n=2, lineterm=""))[2:])
        return ""

    async def take_back(self, change: FileChange, copies: Path) -> bool:
        """Reverse the change, keeping later edits. False, with the file untouched, if they overlap it."""
        path = Path(change.path)
        now = self._version(change.path)
        if now == change.before:
            return True
        if os.path.realpath(path.parent) != str(path.parent) or (path.is_dir() and not path.is_symlink()):
            return False
        try:
            content = await self._reversed(change, now)
            if content is not None and now:
                self._keep_copy(path, now, copies)
            if content is not None:
                self._put(path, change.before, content)
        except (OSError, SmithError):
            return False
        return content is not None

    async def _reversed(self, change: FileChange, now: str | None) -> bytes | None:
        if now == change.after:
            return self._content(change.before)
        versions = {"now": now, "after": change.after, "before": change.before}
        if not all(version and stat.S_ISREG(_mode(version)) for version in versions.values()):
            return None
        with TemporaryDirectory() as folder:
            for name, version in versions.items():
                await asyncio.to_thread(Path(folder, name).write_bytes, self._content(version))
            return await git(
                *("merge-file", "-p", *versions),
                cwd=Path(folder),
                environment=self._environment,
                variables=WITHOUT_USER_CONFIG,
            )

    def _keep_copy(self, path: Path, version: str, copies: Path) -> None:
        """An edit that the user saved while a command ran cannot be told from the command's own."""
        name = path.relative_to(self._root if path.is_relative_to(self._root) else path.anchor)
        if not (copies / name).exists():
            (copies / name).parent.mkdir(parents=True, exist_ok=True)
            (copies / name).write_bytes(self._content(version))

    def _put(self, path: Path, version: str | None, content: bytes) -> None:
        files = Files(self._root if path.is_relative_to(self._root) else path.parent)
        if version is None:
            files.remove(str(path))
        elif stat.S_ISLNK(_mode(version)):
            files.link(str(path), Path(os.fsdecode(content)))
        else:
            if path.is_symlink():
                path.unlink()
            Files(path.parent).write(path.name, content)
            path.chmod(stat.S_IMODE(_mode(version)))

    def _version(self, place: str) -> str | None:
        try:
            status = os.lstat(place)
            stamp = (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size)
            if place in self._known and self._known[place][0] == stamp:
                return self._known[place][1]
            version = self._keep(Path(place), status)
        except OSError:
            return None
        # A file changed twice within one tick of the clock would keep its stamp.
        if version and time.time_ns() - status.st_ctime_ns > _SETTLED_NANOSECONDS:
            self._known[place] = stamp, version
        return version

    def _keep(self, path: Path, status: os.stat_result) -> str | None:
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return None
        unkept = f"{status.st_mode:o} unkept-{status.st_mtime_ns}-{status.st_size}"
        if status.st_size > min(LARGEST_FILE, max(self._room, _LARGEST_DIFF)):
            return unkept
        try:
            content = os.fsencode(path.readlink()) if stat.S_ISLNK(status.st_mode) else path.read_bytes()
            self._room -= len(content)
            kept = self._store / hashlib.sha256(content).hexdigest()
            if not kept.exists() or kept.stat().st_size != len(content):
                kept.write_bytes(content)
            kept.touch()
        except OSError:  # It must not look absent, or a later version would look new and be deleted.
            return unkept
        return f"{status.st_mode:o} {kept.name}"

    def _content(self, version: str | None) -> bytes:
        return (self._store / version.split()[1]).read_bytes() if version else b""

    def _sweep(self) -> None:
        if not self._is_swept:
            self._is_swept = True
            self._store.mkdir(mode=0o700, parents=True, exist_ok=True)
            for kept in self._store.iterdir():
                with suppress(OSError):
                    if time.time() - kept.stat().st_mtime > KEPT_SECONDS:
                        kept.unlink()


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> tuple[FileChange, ...]:
    """Deletions come first, so that in reverse a new file is gone before an old one needs its place."""
    paths = sorted({*before, *after}, key=lambda path: (path in after, path))
    return tuple(
        FileChange(path=path, before=before.get(path), after=after.get(path))
        for path in paths
        if before.get(path) != after.get(path)
    )


def _mode(version: str) -> int:
    return int(version.split()[0], 8)
