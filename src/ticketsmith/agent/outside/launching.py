"""Starts a coding CLI in the sandbox, and watches it until it ends."""

import asyncio
import shlex
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.agent.outside.catalog import ReadyCli, on_path
from ticketsmith.agent.outside.login import Login, lend
from ticketsmith.agent.outside.program import EMPTY_FOLDER, PROMPT_FILE, Assignment, Reading
from ticketsmith.masking import Masker
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.sandbox.policy import Right
from ticketsmith.workspace.shell import Access, Completed, Shell

LONGEST_LINE = 4_000_000


class Halted(Exception):
    """The watchdog has ended the CLI. The message says why."""


@dataclass(frozen=True)
class Watchdog:
    quiet_seconds: float
    seconds: float
    actions: int


@dataclass
class Launch:
    cli: ReadyCli
    work: Assignment
    shell: Shell
    watchdog: Watchdog
    on_action: Callable[[str], None]

    async def run(self, reading: Reading, mask: Masker) -> None:
        """Fills in `reading`, so that what was spent is known however this ends."""
        chunks: asyncio.Queue[bytes] = asyncio.Queue()
        mask.add(self.cli.key or "")
        with lend(self.cli.login or Login(), self.cli.program, self.work.home, mask):
            process = asyncio.create_task(self._start(chunks.put_nowait))
            process.add_done_callback(lambda _: chunks.put_nowait(b""))
            try:
                last_words = await self._follow(chunks, reading)
            finally:
                process.cancel()
                await asyncio.wait([process])
        done = process.result()
        if done.timed_out:
            raise Halted(f"it was still going after {self.watchdog.seconds:g} s (agent.cli_seconds)")
        if not reading.error and (done.exit_code or not reading.is_complete):
            reading.error = f"it gave no result, and exited with {done.exit_code}. {last_words}"

    async def _start(self, on_output: Callable[[bytes], None]) -> Completed:
        work, environment = self.work, self.shell.environment
        command, files = self.cli.program.command(work), Files(work.home)
        self.on_action(f"start {self.cli.program.title}")
        for path, text in {PROMPT_FILE: work.prompt, f"{EMPTY_FOLDER}/.keep": "", **command.settings}.items():
            files.write(path, text.encode(errors="replace"))
        variables = {name: value for name, value in command.variables.items() if value}
        variables |= {"HOME": str(work.home), **environment.network_variables()}
        variables |= self.cli.login.variables if self.cli.login else {}
        program = [*self._interpreter(), self.cli.path]
        self.shell.allow_programs_in(shlex.join(program))
        folder = shlex.quote(str(work.root if command.in_repository else work.home / EMPTY_FOLDER))
        return await self.shell.run(
            f'cd {folder} && exec {shlex.join([*program, *command.arguments])} <"$HOME/{PROMPT_FILE}"',
            timeout=self.watchdog.seconds,
            access=Access.WRITE if work.may_edit else Access.READ_ONLY,
            variables=variables,
            online_with=self._rights(),
            on_output=on_output,
        )

    def _rights(self) -> dict[Path, Right]:
        rights, root = {self.work.home: Right.WRITE}, self.shell.root
        if bundle := self.shell.environment.ca_bundle:
            rights[Path(bundle)] = Right.READ
        if self.work.root != root:
            rights |= dict.fromkeys([root, root / ".git"], Right.HIDDEN)
        return rights

    def _interpreter(self) -> list[str]:
        """The operator's Node, since in the sandbox the repository's own programs come first on PATH."""
        with Path(self.cli.path).open("rb") as file:
            first_line = file.readline(100).split()
        node = first_line[:1] == [b"#!/usr/bin/env"] and b"node" in first_line
        return list(filter(None, [on_path("node", self.shell.environment)])) if node else []

    async def _follow(self, chunks: asyncio.Queue[bytes], reading: Reading) -> str:
        """Gives the last lines that were no event, where a program that dies says why."""
        rest, remarks = b"", deque[str](maxlen=3)
        while True:
            try:
                chunk = await asyncio.wait_for(chunks.get(), self.watchdog.quiet_seconds)
            except TimeoutError:
                quiet = self.watchdog.quiet_seconds
                raise Halted(f"it was silent for {quiet:g} s (agent.timeout_seconds)") from None
            *lines, rest = (rest[:LONGEST_LINE] + (chunk or b"\n")).split(b"\n")
            for line in (line.decode(errors="replace").rstrip("\r") for line in lines):
                self._take(line, reading)
                if line.strip() and not line.startswith("{"):
                    remarks.append(line.strip())
            if not chunk:
                return " ".join(remarks)

    def _take(self, line: str, reading: Reading) -> None:
        seen = len(reading.actions)
        try:
            self.cli.program.read(reading, line)
        except (LookupError, TypeError, ValueError, AttributeError):
            raise Halted("its output is in a form that this version of Ticketsmith cannot read") from None
        for action in reading.actions[seen:]:
            self.on_action(action.replace(f"{self.work.root}/", ""))
        if len(reading.actions) > self.watchdog.actions:
            raise Halted(f"it took more than {self.watchdog.actions} actions at one go (limits.model_calls)")
