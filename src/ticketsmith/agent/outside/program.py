"""What a coding CLI's file has to say: where it keeps its login, how to start it, and how to read it."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ticketsmith.records.charges import Tokens

PROMPT_FILE = "prompt.md"
EMPTY_FOLDER = "start"
FILE_TOOLS = frozenset(["read_file", "grep", "locate", "list_files", "edit_file", "write_file", "run_shell"])


@dataclass(frozen=True)
class Assignment:
    prompt: str
    root: Path
    """The repository, or an empty folder if the CLI may not see that."""
    home: Path
    """Made for this one start, with the prompt in it. It is also the command's standard input."""
    files: Sequence[str]
    model: str
    """Empty for the CLI's default."""
    base_url: str
    key: str | None
    """None when the login is to be used."""
    may_edit: bool
    may_run: bool
    usd: float
    """What is left of the budget."""


@dataclass(frozen=True)
class Command:
    arguments: Sequence[str]
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """One with no value is left unset."""
    settings: Mapping[str, str] = field(default_factory=dict)
    """Files to write first, by their paths under home."""
    in_repository: bool = True
    """False for a CLI that cannot be told to ignore the settings in the folder where it starts."""


@dataclass
class Reading:
    """What the output has shown so far."""

    text: str = ""
    """The last thing that the model said."""
    is_complete: bool = False
    error: str | None = None
    model: str | None = None
    tokens: Tokens | None = None
    rounded: bool = False
    usd: float | None = None
    actions: list[str] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """Pieces of a message that is still coming."""


@dataclass(frozen=True)
class Program:
    title: str
    name: str
    """On PATH."""
    install: str
    log_in: str
    key_variable: Callable[[str], str]
    """For a model, the variable whose key serves when there is no login."""
    command: Callable[[Assignment], Command]
    read: Callable[[Reading, str], None]
    """Takes in one line of output."""
    login_file: str | None = None
    """Under home."""
    folder_variable: str | None = None
    """Names the folder of `login_file`, if that is elsewhere."""
    token_variable: str | None = None
    """Holds a login, in place of the file."""
    renewed: frozenset[str] = frozenset()
    """The fields of `login_file` that the CLI replaces as it runs, after which the old values are void."""
    own_tools: frozenset[str] = FILE_TOOLS
    """Those of ours for which it has its own. It reaches the others by typed calls."""


def json_lines(take: Callable[[Reading, dict[str, Any]], None]) -> Callable[[Reading, str], None]:
    """A reader for output that is one JSON event a line, among warnings that are not."""

    def read(reading: Reading, line: str) -> None:
        try:
            event = json.loads(line)
        except ValueError:
            return
        if isinstance(event, dict):
            take(reading, event)

    return read


def action(tool: str, arguments: Mapping[str, Any]) -> str:
    """A tool's use, in a few words."""
    subjects = (arguments.get(name) for name in ("command", "file_path", "pattern", "path"))
    return f"{tool} {next(filter(None, subjects), '')}".strip()
