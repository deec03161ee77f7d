"""Which tools a persona holds in a conversation."""

from collections.abc import Sequence
from dataclasses import dataclass

from ticketsmith.agent.persona import Persona
from ticketsmith.agent.tools.base import Call, Tool
from ticketsmith.agent.tools.create_persona import CreatePersona
from ticketsmith.agent.tools.delegate import Delegate
from ticketsmith.agent.tools.handoff import Handoff
from ticketsmith.agent.tools.local_command import LocalCommand
from ticketsmith.agent.tools.registry import CONVERSATIONAL, TOOLS, Toolbox
from ticketsmith.agent.tools.remember import Remember
from ticketsmith.agent.tools.run_shell import RunShell


@dataclass(frozen=True)
class Equipment:
    own: Sequence[type[Tool]] = ()
    """The library user's, which every persona gets."""
    builtin_tools: bool = True
    sub_agents: bool = True
    memory: bool = True
    project_scan: bool = True

    def toolbox(self, persona: Persona, outside: Sequence[type[Tool]]) -> Toolbox:
        """`outside` are the tools of MCP servers and plugins, which cannot replace a built-in one."""
        extras = [*CONVERSATIONAL, *(tool for tool in outside if tool.tool_name() not in TOOLS)]
        wanted: dict[type[Call], bool] = {Delegate: self.sub_agents, Remember: self.memory}
        held = (tool for tool in persona.toolbox(extras) if wanted.get(tool, self.builtin_tools))
        own = (tool for tool in self.own if not persona.denies(tool.tool_name()))
        return Toolbox([*(LocalCommand if tool is RunShell else tool for tool in held), *own])


def for_sub_agent(own: Toolbox, parents: Toolbox) -> Toolbox:
    """Only what its parent holds too, and nothing that talks to the user or starts further agents."""
    barred = (Delegate, Handoff, CreatePersona, Remember)
    return Toolbox(
        tool for tool in own if tool in list(parents) and issubclass(tool, Tool) and tool not in barred
    )
