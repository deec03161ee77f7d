"""Which repository a folder or a file belongs to. This reads git's files and runs no program."""

import os
from contextlib import suppress
from pathlib import Path

from ticketsmith.config.environment import Environment
from ticketsmith.learning.records import AgentName


def agent_homes(environment: Environment) -> dict[AgentName, Path]:
    home = Path(environment.get("HOME") or Path.home())
    return {
        "claude-code": Path(environment.get("CLAUDE_CONFIG_DIR") or home / ".claude"),
        "codex": Path(environment.get("CODEX_HOME") or home / ".codex"),
    }


def work_tree_of(path: Path) -> Path | None:
    """The top of the checkout that really holds `path`, once every symlink is followed."""
    real = Path(os.path.realpath(path))
    return next((folder for folder in (real, *real.parents) if os.path.exists(folder / ".git")), None)  # noqa: PTH110


def repository_at(location: str) -> str:
    """The main work tree, for a folder in it or in a linked one. Anything else is left as it is."""
    location = location.replace("\0", "")
    if not (location.startswith("/") and (tree := work_tree_of(Path(location)))):
        return location
    with suppress(OSError):
        private = tree / (tree / ".git").read_text().removeprefix("gitdir:").strip()
        shared = (private / (private / "commondir").read_text().strip()).resolve()
        return str(shared.parent if shared.name == ".git" else shared)
    return str(tree)


def is_about(seen_in: str, repository: str) -> bool:
    """Whether sessions in that place concern this repository. A log from another machine goes by name."""
    if seen_in == repository:
        return True
    is_elsewhere = not (os.path.isdir(seen_in) and os.path.isdir(repository))  # noqa: PTH112
    return is_elsewhere and name_of(seen_in).lower() == name_of(repository).lower()


def name_of(repository: str) -> str:
    return repository.rstrip("/").rpartition("/")[2].removesuffix(".git")
