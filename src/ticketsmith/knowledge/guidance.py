"""What a repository tells agents about itself. That is guidance and sandboxed commands, never a right."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pydantic import BaseModel, Field

from ticketsmith.config.documents import parse_yaml
from ticketsmith.config.project import DEFAULT_PRINCIPLES_PATH
from ticketsmith.errors import UsageError

CONTEXT_PATH = ".smith/context.yaml"
AGENT_FILES = ("AGENTS.md", "CLAUDE.md")
MOST_CHARACTERS = 16_000

Reader = Callable[[str], Awaitable[bytes | None]]


class Commands(BaseModel):
    setup: str | None = None
    test: str | None = None
    lint: str | None = None


class _Context(BaseModel):
    """The one part of context.yaml that code reads. The rest is for the model, and people add to it."""

    commands: Commands = Field(default_factory=Commands)


@dataclass(frozen=True)
class Guidance:
    documents: dict[str, str]
    """By path."""
    commands: Commands

    @property
    def text(self) -> str:
        return "\n\n".join(f"# From {path}\n{_head(text, path)}" for path, text in self.documents.items())


async def read_guidance(read: Reader, principles_path: str = DEFAULT_PRINCIPLES_PATH) -> Guidance:
    principles_path = principles_path.replace("\\", "/").removeprefix("./")
    found = {path: await read(path) for path in (principles_path, CONTEXT_PATH, *AGENT_FILES)}
    if found[principles_path] is None and principles_path != DEFAULT_PRINCIPLES_PATH:
        raise _missing_principles(principles_path)
    documents: dict[str, str] = {}
    for path, content in found.items():
        text = (content or b"").decode("utf-8-sig", errors="replace").replace("\r\n", "\n").strip()
        # CLAUDE.md is often a copy of AGENTS.md, a link to it, or an import of it.
        if text and text not in documents.values() and text.lstrip("@./") not in AGENT_FILES:
            documents[path] = text
    return Guidance(documents, parse_yaml(found[CONTEXT_PATH] or b"", CONTEXT_PATH, _Context).commands)


def _missing_principles(path: str) -> UsageError:
    remedy = "Commit the file or correct the path."
    if path.startswith(".agentsmith/"):
        remedy = "Rename .agentsmith/ to .smith/, in the repository and in this setting."
    return UsageError(f"coding_principles_path names {path}, which is not in the repository. {remedy}")


def _head(text: str, path: str) -> str:
    if len(text) <= MOST_CHARACTERS:
        return text
    return f"{text[:MOST_CHARACTERS]}\n[Cut here. Read {path} for the rest.]"
