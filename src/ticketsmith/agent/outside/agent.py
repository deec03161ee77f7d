"""An `Agent` whose every turn is a whole run of a coding CLI."""

import asyncio
import time
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from ticketsmith.agent.loop import Loop, run_at_once
from ticketsmith.agent.outside.catalog import ReadyCli, program_of, ready_cli
from ticketsmith.agent.outside.launching import Halted, Launch, Watchdog
from ticketsmith.agent.outside.program import EMPTY_FOLDER, Assignment, Reading
from ticketsmith.agent.outside.typed_calls import read_reply, write_prompt
from ticketsmith.agent.protocols import Stuck
from ticketsmith.errors import SmithError
from ticketsmith.events import Charged, CliActed, MessageAdded
from ticketsmith.models.coding_cli import CliModel
from ticketsmith.models.model import tokens_in
from ticketsmith.records.charges import Charge, Tokens


@dataclass
class OutsideAgent(Loop):
    """The CLI reads, edits and runs with its own tools. Its typed calls are checked as any others are."""

    model: CliModel
    _granted: set[str] = field(init=False, default_factory=set)
    """The role's tools in whose place the CLI uses its own."""

    def __post_init__(self) -> None:
        if not self._is_supervised:
            self._granted = {spec.name for spec in self.tools.specs} & program_of(
                self.model.provider
            ).own_tools
            self.tools = self.tools.without(self._granted)

    @property
    def _is_supervised(self) -> bool:
        """Someone vets each call, and the CLI's own tools would go round them."""
        return self.run_tool is not run_at_once

    async def _ask_model(self) -> None:
        self.journal.check_budget()
        cli, reading, started = (
            ready_cli(self.model, self.bench.shell.environment),
            Reading(),
            time.monotonic(),
        )
        # Beside scratch, where no other command can read it.
        with TemporaryDirectory(prefix="cli-", dir=self.bench.shell.scratch.parent) as home:
            work, failure = await self._assignment(cli, Path(home).resolve()), SmithError
            try:
                await Launch(cli, work, self.bench.shell, self._watchdog(), self._acted).run(
                    reading, self.mask
                )
            except Halted as why:
                reading.error, failure = f"it was stopped, because {why}.", Stuck
            except asyncio.CancelledError:
                reading.error = "it was interrupted."
                self.journal.record(self._charged(work, reading, started))
                raise
        charged, changed = self._charged(work, reading, started), None if work.may_edit else []
        if charged.charge.error:
            await self.journal.record_with_changes(charged, changed)
            self.journal.check_budget()
            raise failure(f"{cli.program.title} failed: {charged.charge.error}")
        self.journal.record(charged)
        reply = self._without_our_secrets(read_reply(reading.text, f"call_{self.conversation.turns}"))
        await self.journal.record_with_changes(MessageAdded(role=self.role, message=reply), changed)
        if self.on_text:
            self.on_text(reply.text)

    async def _assignment(self, cli: ReadyCli, home: Path) -> Assignment:
        root, choice = None if self._is_supervised else self.bench.shell.root, self.model.choice
        may_edit = self.bench.writable and bool(self._granted & {"edit_file", "write_file"})
        return Assignment(
            prompt=write_prompt(self.conversation.prompt, root, may_edit=may_edit),
            root=root or home / EMPTY_FOLDER,
            home=home,
            files=await self.bench.list_files() if may_edit else (),
            model=choice.model,
            base_url=choice.endpoint.base_url,
            key=cli.key,
            may_edit=may_edit,
            may_run="run_shell" in self._granted,
            usd=self.journal.budget.usd - self.journal.ledger.known_usd,
        )

    def _watchdog(self) -> Watchdog:
        settings = self.model.settings
        return Watchdog(settings.timeout_seconds, settings.cli_seconds, actions=self.journal.budget.calls)

    def _acted(self, action: str) -> None:
        self.journal.record(CliActed(role=self.role, headline=" ".join(self.mask(action).split())[:200]))

    def _charged(self, work: Assignment, reading: Reading, started: float) -> Charged:
        """With no meter to read, the tokens are the least that it can have used, and the cost is unknown."""
        metered = reading.tokens if reading.tokens and reading.tokens.total else None
        least = Tokens(
            input=tokens_in(len(work.prompt)) * (1 + len(reading.actions)),
            output=tokens_in(len(reading.text)),
        )
        charge = Charge(
            provider=self.model.provider,
            model=reading.model or self.model.name,
            tokens=metered or least,
            usd=(reading.usd or self.model.usd(metered)) if metered else None,
            seconds=round(time.monotonic() - started, 3),
            estimated=reading.rounded or not metered,
            error=reading.error and " ".join(self.mask(reading.error).split())[:500],
        )
        return Charged(role=self.role, charge=charge)
