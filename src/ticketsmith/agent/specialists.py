"""The specialists of a discussion: ours, and those that a repository's skill files add or turn off."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field

from ticketsmith.agent.persona import Persona, Words
from ticketsmith.config.complaints import suggestion
from ticketsmith.config.documents import Document, parse_yaml
from ticketsmith.config.section import Section
from ticketsmith.errors import UsageError

BUILT_IN = Path(__file__).parent / "skills"
CHOICES_PATH = ".smith/skill.yaml"
SKILLS_FOLDER = ".smith/skills"

Lines = Annotated[
    tuple[str, ...], BeforeValidator(lambda typed: [typed] if isinstance(typed, str) else typed)
]


class Skill(Section):
    """It has no key for tools or a model, so a repository can only tell a specialist what to look for."""

    name: str = ""
    display_name: str = ""
    emoji: str = ""
    description: str = ""
    triggers: Words = ()
    rules: Lines = ()
    convergence_criteria: Lines = ()

    @property
    def title(self) -> str:
        return self.display_name or self.name

    def persona(self, specialist: Persona) -> Persona:
        """The persona that all specialists share, with this one's field."""
        lines = [f"You are the {self.title}. {self.description}", *map(str.strip, self.rules)]
        lines += [f"Agree once this holds: {criterion}" for criterion in self.convergence_criteria]
        return replace(specialist, id=self.name, prompt="\n".join([specialist.prompt, "", *lines]))

    def hits(self, text: str) -> int:
        """How many of its triggers the text holds."""
        return sum(bool(re.search(rf"(?i)\b{re.escape(word)}\b", text)) for word in self.triggers)


class _RoleChoice(Section):
    enabled: bool = True
    extra_rules: Lines = ()


class _Discussion(Section):
    max_rounds: int = Field(default=3, ge=1, le=10)


class _Choices(Section):
    roles: dict[str, _RoleChoice] = Field(default_factory=dict)
    discussion: _Discussion = Field(default_factory=_Discussion)


@dataclass(frozen=True)
class Specialists:
    skills: Mapping[str, Skill]
    """Those that are on, by name."""
    max_rounds: int


def role_name(typed: str) -> str:
    """`Backend_Developer` is `backend`, and `security-reviewer` is `security`."""
    return re.sub(r"-(developer|reviewer|engineer)$", "", re.sub(r"[\s_]+", "-", typed.strip().lower()))


def read_specialists(files: Mapping[str, bytes]) -> Specialists:
    """`files` are the repository's skill files, by path."""
    ours = {str(path): path.read_bytes() for path in sorted(BUILT_IN.glob("*.yaml"))}
    skills = {}
    for path, content in {**ours, **files}.items():
        if path != CHOICES_PATH:
            skill = parse_yaml(content, path, Skill)
            name = role_name(skill.name or Path(path).stem)
            skills[name] = skill.model_copy(update={"name": name})
    document = Document(CHOICES_PATH)
    choices = document.validate(document.read(files.get(CHOICES_PATH, b"")), _Choices)
    # A role with nothing after its colon is listed all the same.
    bare = {str(path[-1]): _RoleChoice() for path in document.blank_keys if path[:-1] == ("roles",)}
    chosen = _chosen(skills, choices.roles | bare) if CHOICES_PATH in files else skills
    return Specialists(chosen, choices.discussion.max_rounds)


def _chosen(skills: Mapping[str, Skill], roles: Mapping[str, _RoleChoice]) -> dict[str, Skill]:
    chosen = {}
    for typed, choice in roles.items():
        if not choice.enabled:
            continue
        if not (skill := skills.get(role_name(typed))):
            raise UsageError(f'{CHOICES_PATH}: there is no role "{typed}". {suggestion(typed, skills)}')
        chosen[skill.name] = skill.model_copy(update={"rules": (*skill.rules, *choice.extra_rules)})
    return chosen
