"""What Ticketsmith must know about a test runner."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import ClassVar

from ticketsmith.checks.results import Report


@dataclass(frozen=True)
class Call:
    """A runner's command line. Words keep their quotes, so that the shell still expands them."""

    program: tuple[str, ...]
    options: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    filters: tuple[str, ...] = ()
    """Options that pick tests by name."""

    @property
    def words(self) -> list[str]:
        return [*self.program, *self.options, *self.filters, *self.targets]

    def value_of(self, *names: str) -> str | None:
        words = [part for word in self.options for part in unquoted(word).split("=", 1)]
        return next((value for name, value in pairwise(words) if name in names), None)


def unquoted(word: str) -> str:
    return "".join(shlex.split(word))


def quoted(words: Sequence[str]) -> tuple[str, ...]:
    """A file named like an option must not act as one."""
    return tuple(shlex.quote(f"./{word}" if word.startswith("-") else word) for word in words)


class Runner:
    toolchain: ClassVar[str]
    program: ClassVar[str]
    """A pattern for the words that start this runner, such as `go test`."""
    test_file: ClassVar[str]
    """A pattern for the paths that hold tests, as opposed to their fixtures."""
    valued: ClassVar[str] = ""
    """The options whose value is the next word."""
    filters: ClassVar[str] = ""
    """The options that pick tests by name."""
    targets_are_files: ClassVar[bool] = True
    """False where plain words are goals or projects, and so belong with the options."""
    runs_folders: ClassVar[bool] = False
    """Asked for one file, it runs every test in that folder."""
    names_files: ClassVar[bool] = True
    """Its report tells which file each test came from."""
    leaves_reports: ClassVar[str | None] = None
    """Where it writes reports when it cannot be told where: a pattern for `find -path`."""

    def holds_tests(self, path: str) -> bool:
        return bool(re.search(self.test_file, path))

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        """The call that runs just these files, or None if the runner cannot."""
        return Call(call.program, call.options, quoted(files))

    def covers(self, call: Call, target: str, path: str) -> bool:
        """Naming this target runs every test in the file."""
        target = str(PurePosixPath(target))
        return (
            target == "." or f"{path}/".startswith(f"{target}/") or fnmatch(path, target.replace("**/", "*"))
        )

    def reporting(self, call: Call, folder: Path) -> list[str]:
        """The call's words, changed to report every test and to go on after a failure."""
        raise NotImplementedError

    def variables(self, folder: Path) -> Mapping[str, str]:
        """What makes it report from inside a script or a Makefile."""
        return {}

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        """The results, or None if there is no sign that this runner ran."""
        raise NotImplementedError

    def with_inline_tests(self, path: str, base: bytes, current: bytes) -> bytes | None:
        """For tests that live in a source file: the base's code with the current tests."""
        return None
