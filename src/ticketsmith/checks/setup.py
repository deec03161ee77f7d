"""Installs a repository's dependencies, in the sandbox, into an environment of the run's own."""

import hashlib

from ticketsmith.checks.command import TestCommand
from ticketsmith.checks.installer import Installer
from ticketsmith.checks.virtualenv import Virtualenv
from ticketsmith.errors import SmithError
from ticketsmith.languages.toolchains.detection import Stack
from ticketsmith.languages.toolchains.toolchain import Toolchain
from ticketsmith.workspace.clone import Workspace
from ticketsmith.workspace.shell import Shell


async def set_up(
    workspace: Workspace, shell: Shell, command: str | None, stack: Stack, test_command: str | None = None
) -> None:
    """Configures `shell`, and builds the environment unless that is done.

    A `command` of None means the stack's, and an empty one installs nothing. With `test_command` known, only
    what it needs is installed.
    """
    given_setup = command if command != stack.setup else None
    test = TestCommand.parse(test_command or stack.test or "", await workspace.read_base("package.json"))
    has_given_test = test_command not in (None, stack.test)
    toolchains = _needed(stack, test)
    installer = Installer(shell, stack.folder)
    for toolchain in toolchains:
        installer.configure(toolchain)
    python = None
    if any(toolchain.name == "python" for toolchain in toolchains) or Virtualenv.suits(given_setup):
        python = Virtualenv(installer, test, await workspace.list_files())
    recipe = hashlib.sha256(repr((given_setup, test.text, toolchains)).encode()).hexdigest()
    done = workspace.scratch / f"set-up-{recipe[:16]}"
    is_new = not done.exists()
    if python:
        await python.activate(create=is_new, is_bare=not given_setup)
    if is_new:
        if given_setup:
            await installer.run_given(given_setup, needs_pip=bool(python))
        elif command != "" and not (python and python.is_operators):
            await _install(workspace, installer, toolchains, is_optional=has_given_test)
        if python:
            await python.complete(is_isolated=installer.has_installed and test_command == stack.test)
    if python:
        await python.put_project_first(verify=is_new)
    if is_new:
        await workspace.ignore_current_changes()
        done.mkdir()


def _needed(stack: Stack, test: TestCommand) -> list[Toolchain]:
    """Django has a package.json, but its tests need nothing from npm."""
    for_tests = [
        toolchain for toolchain in stack.toolchains if test.runner and test.runner.toolchain == toolchain.name
    ]
    named = [
        toolchain for toolchain in stack.toolchains[1:] if toolchain.test and toolchain.test in test.text
    ]
    return for_tests or [*stack.toolchains[:1], *named]


async def _install(
    workspace: Workspace, installer: Installer, toolchains: list[Toolchain], *, is_optional: bool
) -> None:
    """The operator's own test command may need nothing that we would install, so it gets its chance."""
    try:
        for toolchain in toolchains:
            await installer.install(toolchain.installs)
    except SmithError as error:
        if not is_optional:
            raise
        workspace.warnings.append(str(error))
