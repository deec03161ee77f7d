"""An agent for other programs to build on. The terminal is one such program."""

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from ticketsmith.agent.chat.equipment import Equipment
from ticketsmith.agent.chat.session import Response, Session
from ticketsmith.agent.permissions.gate import Approver
from ticketsmith.agent.persona import FrontMatter, Persona
from ticketsmith.agent.tools.base import Tool
from ticketsmith.agent.tools.functions import Function, as_tool
from ticketsmith.config.agent import AgentSettings, SlotSettings
from ticketsmith.config.environment import Environment
from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.errors import UsageError
from ticketsmith.events import Event
from ticketsmith.models.choices import SHARED_KEY, choose_models
from ticketsmith.pipeline.configuring import load_all_settings
from ticketsmith.tracing import start_tracing


class Agent(Session):
    """It prints nothing, denies whatever would need consent, and never changes the working directory."""

    def __init__(
        self,
        directory: str | os.PathLike[str] = ".",
        *,
        persona: str | None = None,
        prompt: str | None = None,
        tools: Iterable[type[Tool] | Function] = (),
        provider: str | None = None,
        model: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
        timeout: float | None = None,
        max_tokens: int | None = None,
        max_iterations: int | None = None,
        builtin_tools: bool = True,
        sub_agents: bool = True,
        memory: bool = True,
        project_scan: bool = True,
        approve: Approver | None = None,
        on_event: Callable[[Event], None] | None = None,
        on_text: Callable[[str], None] | None = None,
        settings: Settings | None = None,
    ) -> None:
        if persona and prompt:
            raise UsageError("Give a persona or a prompt, not both.")
        root, settings = Path(directory).expanduser().resolve(), settings or open_settings()
        project = _within(_project_at(root, settings), timeout, max_tokens, max_iterations)
        settings, project = _with_model(settings, project, provider, model, api_key, base_url)
        super().__init__(
            settings,
            project,
            root,
            Persona("agent", FrontMatter(handoff=False, deny=("handoff",)), prompt)
            if prompt
            else persona or "coder",
            Equipment(tuple(map(as_tool, tools)), builtin_tools, sub_agents, memory, project_scan),
            approve,
            on_event,
            on_text,
        )

    def ask_sync(self, message: str, attached: str = "") -> Response:
        """`ask`, for a program that has no event loop."""
        refuse_in_event_loop("ask")
        return asyncio.run(self.ask(message, attached))

    async def use_model(
        self,
        model: str | None = None,
        *,
        provider: str | None = None,
        api_key: str | None = None,
        base_url: str | None = None,
    ) -> None:
        """Go on with the same conversation on another model."""
        await self.use(*_with_model(self.settings, self.project, provider, model, api_key, base_url))


def open_settings(variables: Mapping[str, str] | None = None, config: Path | None = None) -> Settings:
    """The settings that `smith` would use, or those for other variables or another file."""
    settings = load_all_settings(os.environ if variables is None else variables, config)
    start_tracing(settings.tracing, settings)
    return settings


def refuse_in_event_loop(name: str) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return
    raise UsageError(f"{name}_sync cannot be used while an event loop runs. Await {name} instead.")


def _project_at(root: Path, settings: Settings) -> ProjectSettings:
    here = (
        project
        for project in settings.projects.values()
        if project.source and project.source.path == str(root)
    )
    return next(here, settings.defaults)


def _within(
    project: ProjectSettings, timeout: float | None, max_tokens: int | None, max_iterations: int | None
) -> ProjectSettings:
    for name, value in {
        "timeout": timeout,
        "max tokens": max_tokens,
        "max iterations": max_iterations,
    }.items():
        if value is not None and not 0 < value < float("inf"):
            raise UsageError(f"The {name} must be more than 0, and {value} is not.")
    agent, limits = project.agent, project.limits
    if max_tokens:
        primary = agent.models.get("primary", SlotSettings()).model_copy(update={"max_tokens": max_tokens})
        agent = agent.model_copy(update={"models": {**agent.models, "primary": primary}})
    agent = agent.model_copy(update={"timeout_seconds": timeout or agent.timeout_seconds})
    limits = limits.model_copy(update={"model_calls": max_iterations or limits.model_calls})
    return project.model_copy(update={"agent": agent, "limits": limits})


def _with_model(
    settings: Settings,
    project: ProjectSettings,
    provider: str | None,
    model: str | None,
    api_key: str | None,
    base_url: str | None,
) -> tuple[Settings, ProjectSettings]:
    """What is named here outranks the settings, and a key goes only where it was meant to."""
    agent, variables = (
        project.agent.overridden(provider, model, base_url),
        dict(settings.environment.variables),
    )
    if (provider or model or base_url) and (primary := agent.models.get("primary")):
        kept = SlotSettings(max_tokens=primary.max_tokens) if provider or base_url else primary
        kept = kept.model_copy(update={"model": None if provider or model else primary.model})
        agent = agent.model_copy(update={"models": {**agent.models, "primary": kept}})
    if api_key:
        settings.masker.add(api_key)
        variables[SHARED_KEY] = api_key
    elif _address(project.agent, variables) not in (None, _address(agent, variables)):
        variables.pop(SHARED_KEY, None)
    if api_key:
        variables[
            choose_models(agent, Environment(variables))["primary"].endpoint.key_variable or SHARED_KEY
        ] = api_key
    return replace(settings, environment=Environment(variables)), project.model_copy(update={"agent": agent})


def _address(agent: AgentSettings, variables: Mapping[str, str]) -> str | None:
    try:
        return choose_models(agent, Environment(variables))["primary"].endpoint.base_url
    except UsageError:
        return None
