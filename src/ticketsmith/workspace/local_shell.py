"""A shell in the user's own folder, which unlike a run's clone holds their keys, hooks and history."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from ticketsmith.masking import secrets_in
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.sandbox.grants import SYSTEM, UNATTENDED
from ticketsmith.workspace.sandbox.policy import Policy, Right, Sandbox
from ticketsmith.workspace.shell import Access, Shell

# What the user has downloaded already, by its place in the cache and under home.
_DOWNLOADS = {"cargo/registry": ".cargo/registry", "go": "go/pkg/mod", "maven": ".m2/repository"}
_GIT_STARTS_NOTHING = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "safe.bareRepository": "explicit",
}


class LocalShell(Shell):
    """It only reads, until `confined` or `unconfined` gives one that may do more."""

    git_settings: Mapping[str, str] = {}
    """The few of the user's that git needs in order to answer as it would for them."""
    _rights: Mapping[Path, Right] = {}
    _is_confined = True

    def lend_toolchains(self) -> None:
        """A command can plant links in the project's virtualenv, so only a real Python is lent by one."""
        grants = self._grants
        own = [folder for folder in grants.path if self._is_in_project(folder)]
        others = {path for folder in grants.path if folder not in own for path in grants.installation(folder)}
        linked = {path for folder in own for path in grants.installation(folder)} - others
        self._readable = [path for path in self._readable if path not in linked - set(map(Path, SYSTEM))]
        for python in (
            folder / "python" for folder in (*own, self.root / ".venv/bin", self.root / "venv/bin")
        ):
            real = Path(os.path.realpath(python)).parent
            if python.is_symlink() and real.name == "bin" and any(real.parent.glob("lib/python3*/os.py")):
                spelled = python.readlink().parent
                if not self._is_in_project(real):
                    self._readable += grants.installation(real) + [spelled] * (spelled.resolve() == real)
        for name, usual in _DOWNLOADS.items():
            if (folder := self._grants.home / usual).is_dir():
                Files(self.cache).link(name, folder)
                self._readable.append(folder)

    def confined(self, rights: Mapping[Path, Right]) -> Self:
        shell = copy.copy(self)
        shell._rights = rights
        return shell

    def unconfined(self) -> Self:
        """Runs as the user would, but for the keys among their variables."""
        shell = copy.copy(self)
        shell.sandbox, shell._is_confined = Sandbox(self.sandbox.settings), False
        return shell

    def _is_in_project(self, folder: Path) -> bool:
        return folder.is_relative_to(self.root) or folder.resolve().is_relative_to(self.root)

    def _policy(self, access: Access) -> Policy:
        policy = super()._policy(Access.READ_ONLY)
        return replace(policy, paths={**policy.paths, **self._rights})

    def _variables(self, access: Access) -> dict[str, str]:
        if not self._is_confined:
            return self._users_variables()
        variables = super()._variables(Access.WRITE)
        if self._rights.get(self.root) is Right.WRITE:
            return variables | _as_variables(self.git_settings)
        outside = (folder for folder in self._grants.path if not self._is_in_project(folder))
        variables |= {"PATH": os.pathsep.join(map(str, outside)) or os.defpath, "GIT_ALLOW_PROTOCOL": "none"}
        return variables | _as_variables({**self.git_settings, **_GIT_STARTS_NOTHING})

    def _users_variables(self) -> dict[str, str]:
        kept = {
            name: value
            for name, value in self.environment.variables.items()
            if name in self.sandbox.settings.variables
            or (name.isidentifier() and not name.startswith("SMITH_") and not any(secrets_in({name: value})))
        }
        unattended = {name: value for name, value in UNATTENDED.items() if name not in ("LANG", "CI")}
        return kept | self._grants.index_variables() | unattended


def _as_variables(git_settings: Mapping[str, str]) -> dict[str, str]:
    variables = {"GIT_CONFIG_COUNT": str(len(git_settings))}
    for number, (key, value) in enumerate(git_settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables
