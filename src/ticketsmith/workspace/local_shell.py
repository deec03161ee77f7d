"""A shell in the user's own folder, which unlike a run's clone holds their keys, hooks and history."""

import copy
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Self

from ticketsmith.masking import secrets_in
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.sandbox.grants import UNATTENDED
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

    def lend_downloads(self) -> None:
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

    def _policy(self, access: Access) -> Policy:
        policy = super()._policy(Access.READ_ONLY)
        return replace(policy, paths={**policy.paths, **self._rights})

    def _variables(self, access: Access) -> dict[str, str]:
        if not self._is_confined:
            return self._users_variables()
        variables = super()._variables(Access.WRITE)
        if self._rights.get(self.root) is Right.WRITE:
            return variables | _as_variables(self.git_settings)
        outside = (folder for folder in self._grants.path if not folder.resolve().is_relative_to(self.root))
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
