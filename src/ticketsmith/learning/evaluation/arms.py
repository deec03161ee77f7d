"""The things that are compared: models, settings or sets of instructions."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from ticketsmith.checks.trials import read_file
from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.knowledge.guidance import AGENT_FILES, SKILL_PATH
from ticketsmith.workspace.files import Files


@dataclass(frozen=True)
class Arm:
    name: str
    settings: Settings
    instructions: Mapping[str, bytes | None] | None = None
    """In place of those that a task's own commit has. None for a file means that there is no such file."""


def with_model(settings: Settings, model: str) -> Settings:
    """The model plans and develops, whatever those slots said, and fills every slot that is not set."""

    def changed(project: ProjectSettings) -> ProjectSettings:
        others = {
            name: slot for name, slot in project.agent.models.items() if name not in ("planning", "primary")
        }
        agent = project.agent.model_copy(update={"model": model, "models": others})
        return project.model_copy(update={"agent": agent})

    projects = {name: changed(project) for name, project in settings.projects.items()}
    return replace(settings, defaults=changed(settings.defaults), projects=projects)


def steering_files(project: ProjectSettings) -> tuple[str, ...]:
    """The instruction files that a run is given."""
    return *AGENT_FILES, SKILL_PATH, project.coding_principles_path


def instructions_in(files: Files, project: ProjectSettings) -> dict[str, bytes | None]:
    return {path: read_file(files, path) for path in steering_files(project)}
