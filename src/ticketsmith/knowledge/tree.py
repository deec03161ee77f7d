"""The files to index: a working tree, a commit, or a folder that git does not know."""

import asyncio
import hashlib
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError, UsageError
from ticketsmith.knowledge.documents import refusal
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.git import GitError, git, line, split_paths
from ticketsmith.workspace.repository import Repository

MOST_FILES = 200_000
_ORDINARY_FILE = "100"
"""How git's modes begin for anything but a symlink or a submodule."""


class Entry(NamedTuple):
    path: str
    blob: str
    """Git's name for the content, so that an edit is still known once it has been committed."""
    size_on_disk: int | None = None
    """None when git has the content."""


@dataclass(frozen=True)
class Tree:
    root: Path
    environment: Environment
    git_dir: Path | None = None
    commit: str | None = None
    prefix: str | None = ""
    """Where the root lies inside its repository; None when it is in none."""

    async def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        if self.git_dir:
            return await Repository(self.git_dir, self.root, self.environment).git(*arguments, stdin=stdin)
        return await git(*arguments, cwd=self.root, environment=self.environment, stdin=stdin)

    async def entries(self) -> list[Entry]:
        """Sorted by path."""
        if self.commit:
            return sorted(_stored(self._limited(await self.git("ls-tree", "-rz", self.commit)), blob_at=2))
        if self.prefix is None:
            return await asyncio.to_thread(self._measure, await self._unversioned_paths())
        staged, edited, untracked = await asyncio.gather(
            self.git("ls-files", "-z", "--stage"),
            self.git("diff-files", "-z", "--name-only", "--relative", "--ignore-submodules"),
            self.git("ls-files", "-z", "--others", "--exclude-standard"),
        )
        changed = set(self._limited(edited + untracked))
        clean = [entry for entry in _stored(self._limited(staged), blob_at=1) if entry.path not in changed]
        self._check_count(len(clean) + len(changed))
        return sorted(clean + await asyncio.to_thread(self._measure, changed))

    async def sizes(self, entries: list[Entry]) -> list[int]:
        sizes = iter((await self._cat("--batch-check=%(objectsize)", entries)).splitlines())
        listed = [
            next(sizes) if entry.size_on_disk is None else b"%d" % entry.size_on_disk for entry in entries
        ]
        return [int(size) if size.isdigit() else 0 for size in listed]

    async def contents(self, entries: list[Entry]) -> dict[Entry, bytes]:
        """A file that has changed since it was listed is left out, or the cache would keep a falsehood."""
        found = await asyncio.to_thread(self._read_unchanged, entries)
        output, at = await self._cat("--batch=%(objectsize)", entries), 0
        for entry in entries:
            if entry.size_on_disk is None:
                start = output.index(b"\n", at) + 1
                size, at = output[at : start - 1], start
                if size.isdigit():
                    found[entry] = output[start : start + int(size)]
                    at += int(size) + 1
        return found

    async def current(self, entry: Entry) -> bytes:
        """The content as an edit would find it, after any conversion of line ends."""
        if self.commit:
            return (await self.contents([entry])).get(entry, b"")
        return self._read(entry.path) or b""

    async def _cat(self, option: str, entries: list[Entry]) -> bytes:
        blobs = "".join(f"{entry.blob}\n" for entry in entries if entry.size_on_disk is None)
        return await self.git("cat-file", option, "--buffer", stdin=blobs.encode()) if blobs else b""

    async def _unversioned_paths(self) -> list[str]:
        """An empty repository is borrowed, so that .gitignore files mean just what they would to git."""
        paths: list[str] = []
        with tempfile.TemporaryDirectory() as empty:
            await Tree(Path(empty), self.environment).git("init", "--template=")
            folders = [""]
            while folders:
                folder = folders.pop()
                tree = Tree(self.root / folder, self.environment, Path(empty) / ".git")
                for path in self._limited(await tree.git("ls-files", "-z", "--others", "--exclude-standard")):
                    # Git names a repository that it meets on the way, without looking inside.
                    (folders if path.endswith("/") else paths).append(folder + path)
                self._check_count(len(paths))
        return paths

    def _measure(self, paths: Iterable[str]) -> list[Entry]:
        entries = []
        for path in sorted(paths):
            with suppress(OSError):
                size = (self.root / path).lstat().st_size
                if (self.root / path).is_symlink() or not (self.root / path).is_file():
                    continue
                if refusal(path, size):
                    entries.append(Entry(path, "unread", size))
                elif (content := self._read(path)) is not None:
                    entries.append(Entry(path, _blob_name(content), len(content)))
        return entries

    def _read_unchanged(self, entries: list[Entry]) -> dict[Entry, bytes]:
        read = ((entry, self._read(entry.path)) for entry in entries if entry.size_on_disk is not None)
        return {entry: data for entry, data in read if data is not None and _blob_name(data) == entry.blob}

    def _read(self, path: str) -> bytes | None:
        try:
            return Files(self.root).read(path)
        except (OSError, SmithError):
            return None

    def _limited(self, listing: bytes) -> list[str]:
        self._check_count(listing.count(b"\0"))
        return split_paths(listing)

    def _check_count(self, count: int) -> None:
        if count > MOST_FILES:
            raise UsageError(f"{self.root} has more than {MOST_FILES:,} files, the limit. Index a subfolder.")


async def open_tree(root: Path, environment: Environment, git_dir: Path | None, rev: str | None) -> Tree:
    if not root.is_dir():
        raise UsageError(f"{root} is not a folder. Give the folder or the URL of a repository.")
    tree = Tree(root.resolve(), environment, git_dir and git_dir.resolve())
    try:
        tree = replace(tree, prefix=line(await tree.git("rev-parse", "--show-prefix")))
    except GitError as error:
        if rev:
            raise UsageError(f"{root} is not a git repository, so it has no revision {rev}.") from error
        return replace(tree, prefix=None)
    if rev is None:
        return replace(tree, prefix=None) if tree.prefix and await _is_ignored(tree) else tree
    try:
        commit = await tree.git("rev-parse", "--verify", "--end-of-options", f"{rev}^{{commit}}")
    except GitError as error:
        raise UsageError(f"The repository has no revision {rev}. Give a branch, tag or commit.") from error
    return replace(tree, commit=line(commit))


async def _is_ignored(tree: Tree) -> bool:
    """A folder that the repository around it ignores is as good as in none."""
    try:
        return bool(await tree.git("check-ignore", "."))
    except GitError:
        return False


def _stored(rows: list[str], blob_at: int) -> list[Entry]:
    split = (row.partition("\t") for row in rows if row.startswith(_ORDINARY_FILE))
    return [Entry(path, facts.split()[blob_at]) for facts, _, path in split]


def _blob_name(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()
