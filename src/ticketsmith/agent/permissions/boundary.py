"""Which paths of the user's machine an agent may touch without asking."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ticketsmith.config.environment import Environment
from ticketsmith.languages.roles import holds_secrets
from ticketsmith.workspace.files import Files, OutsideWorkspace

OUTSIDE = "is outside the project"
SECRET = "may hold secrets"
STEERING = "decides what git or Ticketsmith runs"

STEERING_NAME = re.compile(
    r"(?i)\.git|\.smith|\.husky|\.githooks|\.pre-commit-config\.ya?ml|\.?lefthook(-local)?\.(ya?ml|toml|json)"
)


@dataclass(frozen=True)
class Boundary:
    root: Path
    environment: Environment
    private: Sequence[Path] = ()
    """Ticketsmith's own keys and records."""
    hooks: Sequence[Path] = ()
    """Git's own folders, and wherever its settings send it for hooks and further settings."""

    @cached_property
    def home(self) -> Path:
        return Path(self.environment.get("HOME") or "/nonexistent").resolve()

    @cached_property
    def private_names(self) -> frozenset[str]:
        return frozenset(map(str, self.private))

    def expand(self, text: str) -> Path:
        """`~` is home. A name such as `~$draft.docx` is only a name."""
        if not re.match(r"~[\w+-]*(/|$)", text):
            return Path(text)
        user, _, rest = text[1:].partition("/")
        return (self.home.parent / user if user else self.home) / rest

    def concern(self, path: Path, *, writing: bool = False, names_only: bool = False) -> str | None:
        """Why the path needs the user's consent, judged both as it is written and where it really leads."""
        if "\0" in str(path):
            return OUTSIDE
        real = Path(os.path.realpath(self.root / path))
        if not real.is_relative_to(self.root):
            return OUTSIDE
        if self.is_private(real) or (
            not names_only and (holds_secrets(str(real)) or holds_secrets(str(path)))
        ):
            return SECRET
        written = Path(os.path.relpath(self.root / path, self.root))
        names = (*real.relative_to(self.root).parts, *written.parts)
        steers = writing and (
            any(map(STEERING_NAME.fullmatch, names)) or any(map(real.is_relative_to, self.hooks))
        )
        return STEERING if steers else None

    def is_private(self, real: Path) -> bool:
        """Even with home as the project, its dot files and Ticketsmith's own are no part of the project."""
        if self.home.is_relative_to(self.root) and self.home in real.parents:
            top = real.relative_to(self.home).parts[0]
            if top.startswith(".") or top == "Library":
                return True
        return any(real.is_relative_to(path) and not self.root.is_relative_to(path) for path in self.private)

    def provides(self, program: str) -> bool:
        """Whether the name leads to a file that the agent could have written, as in an active virtualenv."""
        found = shutil.which(program, path=self.environment.get("PATH") or os.defpath)
        return bool(found) and any(
            place.is_relative_to(self.root) and not self.is_private(place)
            for place in (Path(str(found)).absolute(), Path(str(found)).resolve())
        )


class BoundedFiles(Files):
    """Refuses, at the moment of use, every path of concern but the one that the user allowed."""

    def __init__(
        self, boundary: Boundary, also_readable: Sequence[Path] = (), allowed: Path | None = None
    ) -> None:
        super().__init__(boundary.root, also_readable)
        self._boundary, self._allowed = boundary, allowed

    def resolve(self, path: str | Path, *, writing: bool = False) -> Path:
        if "\0" in str(path):
            return super().resolve(path)
        real = Path(os.path.realpath(self.root / self._boundary.expand(str(path))))
        if real == self._allowed or (not writing and any(map(real.is_relative_to, self.also_readable))):
            return real
        if self._allowed in real.parents and not (holds_secrets(str(real)) or self._is_ours(real)):
            return real
        if concern := self._boundary.concern(real, writing=writing):
            raise OutsideWorkspace(f"{path} {concern}. Name it in a call of its own, and the user is asked.")
        return super().resolve(real, writing=writing)

    def _is_ours(self, real: Path) -> bool:
        return any(map(real.is_relative_to, self._boundary.private))
