"""Lets a tool call through, with no more rights than it needs, or asks the user first."""

import asyncio
import inspect
import os
import re
from collections import defaultdict
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from ticketsmith.agent.permissions.boundary import STEERING, BoundedFiles
from ticketsmith.agent.permissions.folder import Folder
from ticketsmith.agent.permissions.hazards import Hazard
from ticketsmith.agent.permissions.survey import Survey
from ticketsmith.agent.tools.base import Call, Risk, Tool, ToolError
from ticketsmith.agent.tools.local_command import LocalCommand
from ticketsmith.agent.tools.registry import TOOLS
from ticketsmith.agent.tools.remember import MEMORY, Remember
from ticketsmith.agent.tools.web_fetch import WebFetch
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.events import CallDecided, Event
from ticketsmith.masking import Masker

DENIED = "Denied by the user. Don't try another way; ask what they want instead."

Decision = bool | Literal["always"]


@dataclass(frozen=True)
class Request:
    """A call that needs the user's consent."""

    tool: str
    arguments: dict[str, Any]
    subject: str
    """What is to be allowed, in full: the command, the address, the file."""
    reason: str
    always: tuple[str, ...]
    """The kinds of call that "always" would cover. When there are none, it counts as yes."""
    unconfined: bool
    """The command would run outside the sandbox."""
    role: str


Approver = Callable[[Request], Decision | Awaitable[Decision]]


@dataclass(frozen=True)
class Permit:
    bench: Workbench
    paths: list[str] | None
    """Those that the call may change; None when they are unknown."""
    is_confined: bool = False
    surveyed: Survey | None = None
    """How the project stood before a command that may write in the sandbox, and that nobody was shown."""


class Gate:
    def __init__(
        self, folder: Folder, approve: Approver | None, record: Callable[[Event], None], mask: Masker
    ) -> None:
        self._folder, self._approve, self._record, self._mask = folder, approve, record, mask
        self.always: defaultdict[str, set[str]] = defaultdict(set)
        """The kinds of call that need not ask again, for each persona."""
        self._persona = ""
        self._named: set[str] = set()
        self._asking = asyncio.Lock()

    def hear(self, persona: str, words: str) -> None:
        """Note who acts now, and the sites that the user has named."""
        self._persona, self._asking = persona, asyncio.Lock()
        self._named |= set(re.findall(r"https?://([\w.-]*\w)", words.lower()))

    def forget(self) -> None:
        self.always.clear()
        self._named.clear()

    async def admit(self, role: str, tool: Tool, bench: Workbench) -> Permit:
        """Raises `ToolError` if the answer is no."""
        if isinstance(tool, LocalCommand):
            return await self._admit_command(role, tool, bench)
        if isinstance(tool, WebFetch):
            await self.ask(role, tool, self._fetching(tool), tool.url)
        elif tool.risk not in (Risk.READ, Risk.WRITE):
            await self.ask(role, tool, [Hazard("may do what cannot be undone", f"tool {tool.tool_name()}")])
        # The `path` of a plugin's or a server's tool need not be one of this machine.
        if tool.tool_name() in TOOLS and (
            path := MEMORY if isinstance(tool, Remember) else getattr(tool, "path", "")
        ):
            return await self._admit_path(role, tool, path, bench)
        return Permit(bench, tool.touches())

    async def ask(self, role: str, call: Call, hazards: list[Hazard], subject: str | None = None) -> bool:
        """Whether the user was shown this very call."""
        async with self._asking:
            unconfined, granted = any(hazard.unconfined for hazard in hazards), self.always[self._persona]
            open_ = [hazard for hazard in hazards if unconfined or hazard.kind not in granted]
            if not open_:
                return False
            open_.sort(key=lambda hazard: (not hazard.unconfined, hazard.kind is not None))
            kinds = tuple(dict.fromkeys(hazard.kind or "" for hazard in open_))
            request = Request(
                tool=call.tool_name(),
                arguments=call.model_dump(mode="json", by_alias=True, exclude_unset=True),
                subject=subject or call.model_dump_json(by_alias=True, exclude_unset=True, indent=2),
                reason="; ".join(list(dict.fromkeys(hazard.reason for hazard in open_))[:4]),
                always=kinds if all(kinds) else (),
                unconfined=unconfined,
                role=role,
            )
            await self._decide(request, call)
            return True

    async def _decide(self, request: Request, call: Call) -> None:
        decision = self._approve(request) if self._approve else False
        decision = await decision if inspect.isawaitable(decision) else decision
        allowed = decision is True or decision == "always"
        headline, reason = self._mask(call.headline()), self._mask(request.reason)
        self._record(CallDecided(role=request.role, call=headline, reason=reason, allowed=allowed))
        if decision == "always":
            self.always[self._persona].update(request.always)
        if not allowed and self._approve:
            raise ToolError(DENIED)
        if not allowed:
            raise ToolError(f"Denied: it needs permission ({request.reason}), and there is nobody to ask.")

    async def _admit_command(self, role: str, tool: LocalCommand, bench: Workbench) -> Permit:
        from ticketsmith.agent.permissions.classifier import hazards_in

        folder, surveyed = self._folder, await self._folder.survey()
        hazards = hazards_in(tool.command, folder.boundary, surveyed.git_runs)
        if tool.unconfined:
            hazards.append(Hazard("asks to leave the sandbox", unconfined=True))
        if folder.sandbox_fault or not surveyed.is_complete:
            why = "no sandbox works here" if folder.sandbox_fault else "this folder is too large to confine"
            hazards.append(Hazard(why, unconfined=True))
        was_seen = await self.ask(role, tool, hazards, tool.command)
        if any(hazard.unconfined for hazard in hazards):
            return Permit(replace(bench, shell=folder.shell.unconfined()), None)
        if was_seen:
            surveyed = await folder.survey()  # The user may have taken their time.
        shell = folder.confined_shell(surveyed, writable=bool(hazards))
        if not hazards:
            return Permit(replace(bench, shell=shell), [])
        return Permit(
            replace(bench, shell=shell), None, is_confined=True, surveyed=None if was_seen else surveyed
        )

    async def _admit_path(self, role: str, tool: Tool, path: str, bench: Workbench) -> Permit:
        if "\0" in path:
            raise ToolError("A path cannot hold a NUL character.")
        boundary, logs = self._folder.boundary, bench.files.also_readable
        place = boundary.root / boundary.expand(path)
        real, is_writing = Path(os.path.realpath(place)), tool.risk is not Risk.READ
        concern = boundary.concern(place, writing=is_writing) or (STEERING if ".git" in real.parts else None)
        if concern and (is_writing or not any(map(real.is_relative_to, logs))):
            await self.ask(role, tool, [Hazard(f"{path} {concern}")], _shown(tool, real))
            bench = replace(bench, files=BoundedFiles(boundary, logs, allowed=real))
        return Permit(bench, [str(real)] * is_writing)

    def _fetching(self, tool: WebFetch) -> list[Hazard]:
        """An address can carry the project's text away, so a site that the user did not name asks."""
        from ticketsmith.agent.tools.web import web_address

        host = web_address(tool.url.strip()).raw_host.decode()
        return [] if host in self._named else [Hazard(f"sends a request to {host}", f"fetch {host}")]


def _shown(tool: Tool, real: Path) -> str:
    rest = tool.model_dump(exclude={"path"}, exclude_unset=True)
    return "\n".join([str(real), *(f"{name}: {value}" for name, value in rest.items())])
