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
from ticketsmith.models.model import estimate_tokens, tokens_in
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

    @property
    def _may_edit(self) -> bool:
        return self.bench.writable and bool(self._granted & {"edit_file", "write_file"})

    async def _ask_model(self) -> None:
        if self.conversation.unmetered:
            self.journal.record(self._charged(Reading(error="its last turn died with the process."), 0))
        self.journal.check_budget()
        cli = ready_cli(self.model, self.bench.shell.environment)
        reading, started, failure = Reading(), time.monotonic(), SmithError
        try:
            await self._launch(cli, reading)
        except Halted as why:
            reading.error, failure = f"it was stopped, because {why}.", Stuck
        except asyncio.CancelledError:
            reading.error = "it was interrupted."
            self.journal.record(self._charged(reading, time.monotonic() - started))
            raise
        charged = self._charged(reading, time.monotonic() - started)
        touched: list[str] | None = None if self._may_edit else []
        if charged.charge.error:
            await self.journal.record_with_changes(charged, touched)
            self.journal.check_budget()
            raise failure(f"{cli.program.title} failed: {charged.charge.error}")
        self.journal.record(charged)
        reply = self._without_our_secrets(read_reply(reading.text, f"call_{self.conversation.turns}"))
        await self.journal.record_with_changes(MessageAdded(role=self.role, message=reply), touched)
        if self.on_text:
            self.on_text(reply.text)

    async def _launch(self, cli: ReadyCli, reading: Reading) -> None:
        settings, shell = self.model.settings, self.bench.shell
        watchdog = Watchdog(settings.timeout_seconds, settings.cli_seconds, self.journal.budget.calls)
        # Beside scratch, where no other command can read it.
        with TemporaryDirectory(prefix="cli-", dir=shell.scratch.parent) as home:
            work = await self._assignment(cli, Path(home))
            await Launch(cli, work, shell, watchdog, self._acted).run(reading, self.mask)

    async def _assignment(self, cli: ReadyCli, home: Path) -> Assignment:
        root, choice = None if self._is_supervised else self.bench.shell.root, self.model.choice
        return Assignment(
            prompt=write_prompt(self.conversation.prompt, root, may_edit=self._may_edit),
            root=root or home / EMPTY_FOLDER,
            home=home,
            files=await self.bench.list_files() if self._may_edit else (),
            model=choice.model,
            base_url=choice.endpoint.base_url,
            key=cli.key,
            may_edit=self._may_edit,
            may_run="run_shell" in self._granted,
            usd=self.journal.budget.usd - self.journal.ledger.known_usd,
        )

    def _acted(self, action: str) -> None:
        self.journal.record(CliActed(role=self.role, headline=" ".join(self.mask(action).split())[:200]))

    def _charged(self, reading: Reading, seconds: float) -> Charged:
        """With no meter to read, the tokens are the least that it can have used, and the cost is unknown."""
        metered = reading.tokens if reading.tokens and reading.tokens.total else None
        sent = estimate_tokens(self.conversation.prompt) * (1 + len(reading.actions))
        least = Tokens(input=sent, output=tokens_in(len(reading.text)))
        charge = Charge(
            provider=self.model.provider,
            model=reading.model or self.model.name,
            tokens=metered or least,
            usd=(reading.usd or self.model.usd(metered)) if metered else None,
            seconds=round(seconds, 3),
            estimated=reading.rounded or not metered,
            error=reading.error and " ".join(self.mask(reading.error).split())[:500],
        )
        return Charged(role=self.role, charge=charge)
