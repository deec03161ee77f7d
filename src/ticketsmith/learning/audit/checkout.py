"""What a checkout and its history hold, as far as claims ask. It only reads."""

import asyncio
import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath

from ticketsmith.checks.trials import read_file
from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError
from ticketsmith.languages.roles import is_documentation
from ticketsmith.learning.instructions import MOST_BYTES, is_instruction
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.git import GitError, git, join_paths, split_paths

COMMITS_FOR_PATHS, COMMITS_FOR_NAMES = 5000, 1000
_DEFINES = (
    r"(?:^-\s*(?:[a-z()]+ ){0,3}(?:def|class|func|func \([^()]*\)|fn|fun|function|struct|interface|type|enum"
    r"|trait|module|export const) |^-(?=\w+ = ))"
)
_WORD = re.compile(rb"[\w.-]+")


@dataclass
class Checkout:
    root: Path
    environment: Environment
    git_dir: Path | None = None
    """For a private clone, whose `.git` a sandboxed command could have replaced."""
    paths: list[str] = field(default_factory=list)
    deleted: dict[str, str | None] = field(default_factory=dict)
    """Paths that commits have deleted, each with the file of the same name that took its place, if any."""
    audited: Collection[str] = ()
    """These prove nothing about their own claims."""
    ignored: set[str] = field(default_factory=set)
    in_code: set[str] = field(default_factory=set)
    in_prose: set[str] = field(default_factory=set)
    once_defined: set[str] = field(default_factory=set)

    @cached_property
    def files(self) -> Files:
        return Files(self.root)

    @cached_property
    def endings(self) -> set[str]:
        """`a/b/c.py` gives `c.py`, `b/c.py`, `b`, `a/b` and so on."""
        return set(_endings(self.paths))

    @cached_property
    def past_endings(self) -> set[str]:
        return set(_endings(self.deleted))

    def text(self, path: str) -> str:
        return (read_file(self.files, path) or b"").decode("utf-8-sig", "replace")

    async def list_files(self) -> None:
        """Those on disk that git does not ignore, committed or not."""
        listed = split_paths(await self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
        self.paths = [path for path in dict.fromkeys(listed) if os.path.lexists(self.root / path)]

    async def look_up(
        self, words: Collection[str], symbols: Collection[str], places: Collection[str]
    ) -> None:
        """Learn where the `words` occur, whether lost `symbols` once did, and which `places` git ignores."""
        await asyncio.to_thread(self._scan, {word.encode() for word in words})
        await self._note_ignored(places)
        await self._note_deleted()
        if lost := "|".join(sorted(set(symbols) - self.in_code)):
            code = (
                ".",
                *(f":!*{end}" for end in (".md", ".mdx", ".rst", ".txt", ".json", ".ipynb", "lock*")),
            )
            patch = await self._log(COMMITS_FOR_NAMES, "-U0", f"-G{lost}", "--", *code)
            removed = b"\n".join(re.findall(rb"(?m)^-.*", patch)).decode(errors="replace")
            self.once_defined = set(re.findall(rf"(?m){_DEFINES}({lost})\b", removed))

    async def _note_deleted(self) -> None:
        log = os.fsdecode(await self._log(COMMITS_FOR_PATHS, "--diff-filter=AD", "--name-status"))
        for commit in reversed(re.split(r"(?m)^[0-9a-f]{40,}$", log)):
            added = {posixpath.basename(path): path for path in re.findall(r"(?m)^A\t(.*)", commit)}
            self.deleted |= {
                path: added.get(posixpath.basename(path)) for path in re.findall(r"(?m)^D\t(.*)", commit)
            }

    async def _note_ignored(self, places: Collection[str]) -> None:
        """What lies beyond a symlink or in a submodule counts too, since git cannot see it."""
        listed = set(self.paths)
        self.ignored = {
            place for place in places if listed & {place, *map(str, PurePosixPath(place).parents)}
        }
        asked = join_paths(f"./{place}{end}" for place in set(places) - self.ignored for end in ("", "/"))
        with suppress(GitError):  # Status 1 means that none is ignored.
            answer = await self._git("check-ignore", "-z", "--stdin", stdin=asked)
            self.ignored |= set(map(posixpath.normpath, split_paths(answer)))

    def _scan(self, wanted: set[bytes]) -> None:
        for path in self.paths:
            content = b"" if self._is_audited(path) else read_file(self.files, path) or b""
            if len(content) <= 4 * MOST_BYTES and b"\0" not in content[:8000]:
                whole = set(_WORD.findall(content))
                present = wanted & whole.union(re.findall(rb"\w+", b" ".join(whole)))
                (self.in_prose if is_documentation(path) else self.in_code).update(map(bytes.decode, present))

    def _is_audited(self, path: str) -> bool:
        return is_instruction(path) or path in self.audited or (self.root / path).is_symlink()

    async def _log(self, commits: int, *options: str) -> bytes:
        """As far as git gets. With less history, fewer claims can be called dead."""
        try:
            listed = await self._git("rev-list", "--no-merges", f"--max-count={commits}", "HEAD")
            return await self._git("diff-tree", "--stdin", "-r", "--no-renames", *options, stdin=listed)
        except SmithError as error:
            return error.stdout if isinstance(error, GitError) else b""

    async def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        variables = {"GIT_NO_LAZY_FETCH": "1"} | ({"GIT_DIR": str(self.git_dir)} if self.git_dir else {})
        return await git(
            *arguments,
            cwd=self.root,
            environment=self.environment,
            stdin=stdin,
            variables=variables,
            timeout=60,
        )


def _endings(paths: Iterable[str]) -> Iterator[str]:
    seen = set()
    for path in paths:
        while path and path not in seen:
            seen.add(path)
            parts = path.split("/")
            yield from ("/".join(parts[start:]) for start in range(len(parts)))
            path = path.rpartition("/")[0]
