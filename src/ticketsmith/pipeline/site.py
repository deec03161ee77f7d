"""The place where a run works. Any process can rebuild it from the run's events and checkpoint."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ticketsmith.checks.setup import set_up
from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.events import BaseChosen, CommandsFixed, Warned
from ticketsmith.knowledge.guidance import Guidance, read_guidance
from ticketsmith.languages.toolchains.detection import Stack, detect_stack
from ticketsmith.pipeline.hosts import Hosts
from ticketsmith.pipeline.naming import branch_name
from ticketsmith.pipeline.run_log import RunLog
from ticketsmith.workspace.clone import Base, Workspace, find_base, has_uncommitted_work
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.sandbox.choice import choose_sandbox
from ticketsmith.workspace.shell import Shell

if TYPE_CHECKING:
    from ticketsmith.knowledge.index import Index


@dataclass
class Site:
    workspace: Workspace
    shell: Shell
    guidance: Guidance
    base: BaseChosen
    commands: CommandsFixed
    settings: Settings

    @property
    def files(self) -> Files:
        return Files(self.workspace.root, also_readable=[self.shell.logs])

    async def index(self) -> "Index":
        """Of the files as they are now."""
        from ticketsmith.knowledge.index import open_index

        cache, workspace = self.settings.home / "index", self.workspace
        return await open_index(cache, workspace.root, self.settings.environment, git_dir=workspace.git_dir)


async def open_site(log: RunLog, hosts: Hosts, project: ProjectSettings, settings: Settings) -> Site:
    state, environment, origin = log.state, settings.environment, await hosts.origin()
    base = (
        Base(state.base.branch, state.base.commit)
        if state.base
        else await find_base(origin, project.base, environment)
    )
    workspace = await Workspace.open(_folder(settings.home, state.id), origin, base, environment, project.git)
    guidance = await read_guidance(workspace.read_base, project.coding_principles_path)

    # Set-up may write the download cache, so it sees the base commit and none of the model's changes.
    await workspace.restore(b"")
    stack = detect_stack(workspace.root, await workspace.list_files())
    commands = state.commands or _choose_commands(project, guidance, stack)
    shell = await _open_shell(workspace, project, settings)
    await set_up(workspace, shell, commands.setup, stack)
    await workspace.ignore_current_changes()

    if state.base:
        await workspace.restore(log.patch)
    else:
        chosen = await _join_branch(workspace, branch_name(project.naming, state.ticket, state.id))
        warnings = [Warned(text=text) for text in await _warnings(workspace, settings)]
        log.record(chosen, commands, *warnings, patch=await workspace.checkpoint())
    assert state.base
    log.take_checkpoint = workspace.checkpoint
    return Site(workspace, shell, guidance, state.base, commands, settings)


def discard_site(home: Path, run_id: str) -> None:
    shutil.rmtree(_folder(home, run_id), ignore_errors=True)


def _folder(home: Path, run_id: str) -> Path:
    return home / "workspaces" / run_id


def _choose_commands(project: ProjectSettings, guidance: Guidance, stack: Stack) -> CommandsFixed:
    """The operator's word, else the repository's, else what was detected."""
    return CommandsFixed(
        setup=guidance.commands.setup if project.setup_command is None else project.setup_command,
        test=project.test_command or guidance.commands.test or stack.test,
        lint=guidance.commands.lint or stack.lint,
    )


async def _open_shell(workspace: Workspace, project: ProjectSettings, settings: Settings) -> Shell:
    repository = hashlib.sha256(workspace.origin.location.encode()).hexdigest()[:16]
    shell = workspace.shell(
        await choose_sandbox(project.sandbox, settings.environment),
        cache=settings.home / "downloads" / repository,
        private=[settings.home],
    )
    # Only the operator's own commands may widen what the sandbox can read.
    for command in filter(None, (project.setup_command, project.test_command)):
        shell.allow_programs_in(command)
    return shell


async def _join_branch(workspace: Workspace, branch: str) -> BaseChosen:
    """A later run on a ticket replaces our earlier commits, unless people have added theirs."""
    head = await workspace.remote_head(branch)
    builds_on = head if head and await workspace.has_others_work(head) else None
    conflicts = await workspace.continue_from(builds_on) if builds_on else []
    base = workspace.base
    return BaseChosen(
        branch=base.branch,
        commit=base.commit,
        work_branch=branch,
        builds_on=builds_on,
        conflicts=tuple(conflicts),
    )


async def _warnings(workspace: Workspace, settings: Settings) -> list[str]:
    if not await has_uncommitted_work(workspace.origin, settings.environment):
        return workspace.warnings
    dirty = f"{workspace.origin.location} has uncommitted work, which the run neither sees nor touches."
    return [dirty, *workspace.warnings]
