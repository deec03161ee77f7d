"""Which coding CLIs there are, and which of them this machine can use."""

import os
import pkgutil
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.agent.outside.login import Login, find_login
from ticketsmith.agent.outside.program import Program
from ticketsmith.config.environment import Environment
from ticketsmith.config.providers import PROVIDERS
from ticketsmith.errors import UsageError
from ticketsmith.models.coding_cli import CliModel
from ticketsmith.models.model import Model
from ticketsmith.records import Record


class CliStatus(Record):
    provider: str
    title: str
    path: str | None
    """None when it is not installed."""
    install: str
    logged_in: bool
    log_in: str


@dataclass(frozen=True)
class ReadyCli:
    program: Program
    path: str
    login: Login | None
    key: str | None
    """Only when there is no login, or the slot has a key of its own."""

    def __str__(self) -> str:
        return f"{self.path}, with {'your login' if self.login else 'a key'}"


def program_of(provider: str) -> Program:
    program: Program = pkgutil.resolve_name(f"{__package__}.{provider.replace('-', '_')}:PROGRAM")
    return program


def list_clis(environment: Environment) -> list[CliStatus]:
    """It starts none of them, and opens no login."""
    programs = {name: program_of(name) for name, row in PROVIDERS.items() if row.protocol == "cli"}
    return [
        CliStatus(
            provider=provider,
            title=program.title,
            path=on_path(program.name, environment),
            install=program.install,
            logged_in=bool(find_login(program, environment)),
            log_in=program.log_in,
        )
        for provider, program in programs.items()
    ]


def ready_cli(model: CliModel, environment: Environment) -> ReadyCli:
    """The slot's CLI with what it logs in by, or an error that says what is missing."""
    program, endpoint = program_of(model.provider), model.choice.endpoint
    if not (path := on_path(program.name, environment)):
        raise UsageError(f"{program.title} is not on PATH. To install it: {program.install}")
    variable = program.key_variable(model.choice.model)
    # As with any slot, another address than the vendor's is sent no key but its own.
    if endpoint.base_url and not endpoint.key:
        raise UsageError(f"{program.title} at {endpoint.base_url} needs a key. Set the slot's key_variable.")
    login = None if endpoint.key else find_login(program, environment)
    key = None if login else endpoint.key or environment.get(variable)
    if not (login or key):
        raise UsageError(f"{program.title} is not logged in, and {variable} is not set. {program.log_in}.")
    return ReadyCli(program, path, login, key)


def check_clis(models: Iterable[Model], environment: Environment) -> list[ReadyCli]:
    """Those of the models that are coding CLIs, each proved to be installed and to have a login or a key."""
    return [ready_cli(model, environment) for model in models if isinstance(model, CliModel)]


def on_path(name: str, environment: Environment) -> str | None:
    folders = (environment.get("PATH") or os.defpath).split(os.pathsep)
    return shutil.which(name, path=os.pathsep.join(each for each in folders if Path(each).is_absolute()))
