"""What a repository tells agents about itself. That is guidance and sandboxed commands, never a right."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from io import BytesIO, TextIOWrapper

from pydantic import BaseModel, Field, model_validator

from ticketsmith.config.documents import parse_yaml
from ticketsmith.config.project import DEFAULT_PRINCIPLES_PATH
from ticketsmith.errors import UsageError
from ticketsmith.knowledge.code_map import CODE_MAP_PATH, OUR_COMMENT, Annotation, read_annotations

CONTEXT_PATH = ".smith/context.yaml"
SKILL_PATH = ".smith/skill.yaml"
AGENT_FILES = ("AGENTS.md", "CLAUDE.md")
MOST_CHARACTERS = 16_000

Reader = Callable[[str], Awaitable[bytes | None]]


class _Keys(BaseModel):
    """Keys in any letter case. Those that code does not read are people's own."""

    @model_validator(mode="before")
    @classmethod
    def _in_lower_case(cls, typed: object) -> object:
        if not isinstance(typed, dict):
            return typed
        return {key.strip().lower(): value for key, value in typed.items() if value is not None}


class Commands(_Keys):
    setup: str | None = None
    test: str | None = None
    lint: str | None = None


class _Context(_Keys):
    """The one part of context.yaml that code reads. The rest is for the model, and people add to it."""

    commands: Commands = Field(default_factory=Commands)


class _RoleRules(_Keys):
    enabled: bool = True
    extra_rules: str | list[str] = ""


class _Skill(_Keys):
    roles: dict[str, _RoleRules | None] = Field(default_factory=dict)


@dataclass(frozen=True)
class Guidance:
    documents: dict[str, str]
    """By path."""
    commands: Commands
    annotations: Sequence[Annotation] = ()
    """What people wrote in the code map. Which of it is worth sending depends on the ticket."""
    is_described: bool = False
    """It has at least one of the files that `smith init` writes."""

    @property
    def text(self) -> str:
        return "\n\n".join(f"# From {path}\n{_head(text, path)}" for path, text in self.documents.items())


async def read_guidance(read: Reader, principles_path: str = DEFAULT_PRINCIPLES_PATH) -> Guidance:
    principles_path = principles_path.replace("\\", "/").removeprefix("./")
    ours = (principles_path, CONTEXT_PATH, SKILL_PATH, CODE_MAP_PATH)
    found = {path: await read(path) for path in (*ours, *AGENT_FILES)}
    if found[principles_path] is None and principles_path != DEFAULT_PRINCIPLES_PATH:
        raise _missing_principles(principles_path)
    texts = {path: _text(content or b"") for path, content in found.items()}
    commands = parse_yaml(texts[CONTEXT_PATH], CONTEXT_PATH, _Context).commands
    annotations = read_annotations(texts.pop(CODE_MAP_PATH))
    texts[SKILL_PATH] = _extra_rules(parse_yaml(texts[SKILL_PATH], SKILL_PATH, _Skill))
    documents: dict[str, str] = {}
    for path, written in texts.items():
        text = OUR_COMMENT.sub("", written).strip()
        # CLAUDE.md is often a copy of AGENTS.md, a link to it, or an import of it.
        if text and text not in documents.values() and text.lstrip("@./") not in AGENT_FILES:
            documents[path] = text
    return Guidance(documents, commands, annotations, any(found[path] is not None for path in ours))


def _text(content: bytes) -> str:
    return TextIOWrapper(BytesIO(content), "utf-8-sig", "replace").read()


def _extra_rules(skill: _Skill) -> str:
    rules = {name: role.extra_rules for name, role in skill.roles.items() if role and role.enabled}
    listed = {name: [text] if isinstance(text, str) else text for name, text in rules.items() if text}
    return "\n".join(f"{name}: {rule.strip()}" for name, texts in listed.items() for rule in texts)


def _missing_principles(path: str) -> UsageError:
    remedy = "Commit the file or correct the path."
    if path.startswith(".agentsmith/"):
        remedy = "Rename .agentsmith/ to .smith/, in the repository and in this setting."
    return UsageError(f"coding_principles_path names {path}, which is not in the repository. {remedy}")


def _head(text: str, path: str) -> str:
    if len(text) <= MOST_CHARACTERS:
        return text
    return f"{text[:MOST_CHARACTERS]}\n[Cut here. Read {path} for the rest.]"
