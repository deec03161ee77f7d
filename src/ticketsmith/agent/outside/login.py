"""Lends a CLI a copy of its login. Its real folder also holds hooks and settings, so it never sees that."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import NamedTemporaryFile

from ticketsmith.agent.outside.program import Program
from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError
from ticketsmith.masking import Masker
from ticketsmith.workspace.files import Files

_TOKEN = re.compile(r"[\w.~+/=:-]{1,16000}")
_SECRET = re.compile(rb'(?i)(?:token|key|secret)"\s*:\s*"([^"]+)"')


@dataclass(frozen=True)
class Login:
    file: Path | None = None
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)


def find_login(program: Program, environment: Environment) -> Login | None:
    if program.token_variable and (token := environment.get(program.token_variable)):
        return Login(variables={program.token_variable: token})
    if not program.login_file:
        return None
    usual = Path(environment.get("HOME") or "/nonexistent", program.login_file)
    folder = program.folder_variable and environment.get(program.folder_variable)
    file = Path(folder, usual.name) if folder else usual
    return Login(file) if os.access(file, os.R_OK) else None


@contextmanager
def lend(login: Login, program: Program, home: Path, mask: Masker) -> Iterator[None]:
    """The login's secrets are masked from then on, and a change that holds one is not pushed."""
    for token in login.variables.values():
        mask.add(token)
    if not (login.file and program.login_file):
        yield
        return
    original, files = login.file.read_bytes(), Files(home)
    _mask_secrets(original, mask)
    files.write(program.login_file, original)
    try:
        yield
    finally:
        with suppress(SmithError, OSError, ValueError, RecursionError):
            copy = files.read(program.login_file)
            _mask_secrets(copy, mask)
            old = json.loads(original)
            new = with_renewed(old, json.loads(copy), program.renewed)
            if new != old and login.file.read_bytes() == original:
                _replace(login.file.resolve(), json.dumps(new))


def with_renewed(old: object, copy: object, renewed: frozenset[str]) -> object:
    """`old`, with the copy's values for the renewed fields that it already has. Nothing else gets through."""
    if not (isinstance(old, dict) and isinstance(copy, dict)):
        return old
    return {
        name: copy[name]
        if name in renewed and _is_plain(copy.get(name))
        else with_renewed(value, copy.get(name), renewed)
        for name, value in old.items()
    }


def _is_plain(value: object) -> bool:
    return type(value) in (str, int) and bool(_TOKEN.fullmatch(str(value)))


def _mask_secrets(content: bytes, mask: Masker) -> None:
    for secret in _SECRET.findall(content)[:20]:
        mask.add(secret.decode(errors="replace"))


def _replace(path: Path, text: str) -> None:
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
        file.write(text)
    Path(file.name).replace(path)
