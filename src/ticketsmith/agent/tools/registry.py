"""The built-in tools, and the set of them that one agent holds."""

from collections.abc import Container, Iterable, Iterator

from ticketsmith.agent.tools.ask import Ask
from ticketsmith.agent.tools.base import Call, Tool, ToolError
from ticketsmith.agent.tools.create_persona import CreatePersona
from ticketsmith.agent.tools.delegate import Delegate
from ticketsmith.agent.tools.edit_file import EditFile
from ticketsmith.agent.tools.findings import Answer, Interpret
from ticketsmith.agent.tools.finish import Finish
from ticketsmith.agent.tools.grep import Grep
from ticketsmith.agent.tools.handoff import Handoff
from ticketsmith.agent.tools.invite import Invite
from ticketsmith.agent.tools.lessons import Conclude, Propose, Vet
from ticketsmith.agent.tools.list_files import ListFiles
from ticketsmith.agent.tools.locate import Locate
from ticketsmith.agent.tools.lock_scope import LockScope
from ticketsmith.agent.tools.opinion import Opinion
from ticketsmith.agent.tools.plan import Plan
from ticketsmith.agent.tools.read_file import ReadFile
from ticketsmith.agent.tools.remember import Remember
from ticketsmith.agent.tools.review import Review
from ticketsmith.agent.tools.run_shell import RunShell
from ticketsmith.agent.tools.shortlist import Shortlist
from ticketsmith.agent.tools.view import View
from ticketsmith.agent.tools.web_fetch import WebFetch
from ticketsmith.agent.tools.write_file import WriteFile
from ticketsmith.records.messages import ToolCall, ToolSpec

EVERYDAY: tuple[type[Call], ...] = (ReadFile, Grep, Locate, View, ListFiles, EditFile, WriteFile, RunShell)
"""What a persona holds if it names no tools."""
CONVERSATIONAL: tuple[type[Call], ...] = (WebFetch, Ask, Delegate, Remember, Handoff)
"""What it also holds when it talks with a person."""
BUILT_IN: tuple[type[Call], ...] = (
    *EVERYDAY,
    *CONVERSATIONAL,
    CreatePersona,
    Plan,
    Finish,
    Review,
    Shortlist,
    Answer,
    Interpret,
    LockScope,
    Propose,
    Vet,
    Conclude,
    Invite,
    Opinion,
)
TOOLS = {tool.tool_name(): tool for tool in BUILT_IN}


class Toolbox:
    def __init__(self, tools: Iterable[type[Call]]) -> None:
        self._tools = {tool.tool_name(): tool for tool in tools}

    def __iter__(self) -> Iterator[type[Call]]:
        return iter(self._tools.values())

    @property
    def specs(self) -> tuple[ToolSpec, ...]:
        return tuple(tool.spec() for tool in self._tools.values())

    def without(self, names: Container[str]) -> "Toolbox":
        return Toolbox(tool for name, tool in self._tools.items() if name not in names)

    def swapping(self, tool: type[Call]) -> "Toolbox":
        """The same tools, with this one in place of any that has its name."""
        return Toolbox(tool if name == tool.tool_name() else own for name, own in self._tools.items())

    def hands_back(self, name: str) -> bool:
        return name in self._tools and not issubclass(self._tools[name], Tool)

    def parse(self, call: ToolCall) -> Call:
        if call.name not in self._tools:
            raise ToolError(f"There is no tool called {call.name}. Use one of: {', '.join(self._tools)}.")
        return self._tools[call.name].parse(call.arguments)
