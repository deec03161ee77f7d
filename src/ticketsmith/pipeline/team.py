"""The agents of one run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ticketsmith.agent.compaction import Compactor
from ticketsmith.agent.loop import Loop
from ticketsmith.agent.persona import Persona, load_persona
from ticketsmith.agent.protocols import Agent
from ticketsmith.agent.tools.base import Call
from ticketsmith.agent.tools.registry import Toolbox
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.config.agent import Slot
from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.models.model import Model
from ticketsmith.pipeline.run_log import RunLog
from ticketsmith.pipeline.site import Site

SLOTS: dict[str, Slot] = {
    "scout": "scout",
    "planner": "planning",
    "developer": "primary",
    "qa": "qa",
    "reviewer": "review",
}


class Models(Protocol):
    """A `Roster`, or the demo's recording."""

    def model(self, slot: Slot) -> Model: ...

    async def aclose(self) -> None: ...


@dataclass
class Team:
    log: RunLog
    site: Site
    roster: Models
    project: ProjectSettings
    settings: Settings

    @property
    def developer_role(self) -> str:
        """One conversation plans and edits, unless another model does the planning."""
        planner, developer = self.model_for("planner"), self.model_for("developer")
        same = (planner.provider, planner.name) == (developer.provider, developer.name)
        return "developer" if same or "plan" in self.log.state.approved else "planner"

    def model_for(self, role: str) -> Model:
        return self.roster.model(SLOTS.get(role) or self._persona(role).header.slot or "primary")

    def agent(
        self, role: str, keep: Callable[[], str], max_turns: int | None = None, only: type[Call] | None = None
    ) -> Agent:
        """`keep` gives what must survive compaction, and `only` takes away every other tool."""
        persona, mask = self._persona(role), self.settings.masker
        rules = "" if role == "scout" else self.site.guidance.text
        writable = role == "developer" and "plan" in self.log.state.approved
        return Loop(
            role=role,
            system=f"{persona.prompt}\n\n{rules}".strip(),
            tools=Toolbox([only]) if only else persona.toolbox(),
            model=self.model_for(role),
            bench=Workbench(
                self.site.files, self.site.shell, self.site.workspace.list_files, writable, self.site.index
            ),
            journal=self.log,
            mask=mask,
            compactor=Compactor(
                self.project.agent.compaction,
                lambda: self.roster.model("summarization"),
                self.log,
                mask,
                keep,
            ),
            max_turns=max_turns,
        )

    async def consult(
        self, role: str, request: str, max_turns: int, only: type[Call] | None = None
    ) -> Call | str:
        """Put one request to a role. If a crash came between, its conversation goes on where it stopped."""
        agent = self.agent(role, lambda: request, max_turns, only)
        return await agent.work(None if role in self.log.conversations else request)

    def _persona(self, role: str) -> Persona:
        return load_persona("developer" if role == "planner" else role, self.settings.home)
