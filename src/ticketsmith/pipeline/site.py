"""The place where a run works. Any process can rebuild it from the run's events and checkpoint."""

from dataclasses import dataclass

from ticketsmith.checks.setup import set_up
from ticketsmith.config.project import ProjectSettings
from ticketsmith.config.settings import Settings
from ticketsmith.events import BaseChosen, CommandsFixed, Warned
from ticketsmith.knowledge.guidance import Guidance
from ticketsmith.languages.toolchains.detection import Stack, detect_stack
from ticketsmith.pipeline.hosts import Hosts
from ticketsmith.pipeline.naming import branch_name
from ticketsmith.pipeline.premises import Premises, open_premises
from ticketsmith.pipeline.run_log import RunLog
from ticketsmith.workspace.clone import Base, Workspace, find_base, has_uncommitted_work


@dataclass(frozen=True)
class Site(Premises):
    """Premises with the dependencies installed and the run's changes in place."""

    base: BaseChosen
    commands: CommandsFixed


async def open_site(log: RunLog, hosts: Hosts, project: ProjectSettings, settings: Settings) -> Site:
    state, origin = log.state, await hosts.origin()
    if state.base:
        base = Base(state.base.branch, state.base.commit)
    else:
        base = await find_base(origin, project.base, settings.environment)
    premises = await open_premises(state.id, origin, base, project, settings)
    workspace = premises.workspace
    only_describes = "bootstrap" in state.steps

    # Set-up may write the download cache, so it sees the base commit and none of the model's changes.
    await workspace.restore(b"")
    stack = detect_stack(workspace.root, await workspace.list_files())
    commands = state.commands or _choose_commands(project, premises.guidance, stack)
    if not only_describes:
        await set_up(workspace, premises.shell, commands.setup, stack, commands.test)
    await workspace.ignore_current_changes()

    if chosen := state.base:
        await workspace.restore(log.patch)
    else:
        # Asked twice to describe a repository, we update one branch and its pull request.
        branch = branch_name(project.naming, state.ticket, "init" if only_describes else state.id)
        chosen = await _join_branch(workspace, branch)
        warnings = [Warned(text=text) for text in await _warnings(workspace, settings)]
        log.record(chosen, commands, *warnings, patch=await workspace.checkpoint())
    log.take_checkpoint = workspace.checkpoint
    return Site(**vars(premises), base=chosen, commands=commands)


def _choose_commands(project: ProjectSettings, guidance: Guidance, stack: Stack) -> CommandsFixed:
    """The operator's word, else the repository's, else what was detected."""
    return CommandsFixed(
        setup=guidance.commands.setup if project.setup_command is None else project.setup_command,
        test=project.test_command or guidance.commands.test or stack.test,
        lint=guidance.commands.lint or stack.lint,
    )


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
