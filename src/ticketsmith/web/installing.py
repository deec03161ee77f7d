"""Installs a coding CLI with the command that its makers give."""

import asyncio
import shlex
from subprocess import DEVNULL, PIPE, STDOUT

from ticketsmith.agent.outside.catalog import CliStatus, on_path, program_of
from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError, UsageError

INSTALLERS = ("npm", "uv")
SECONDS = 900
_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_", "NPM_CONFIG_", "npm_config_", "UV_")
"""A package's install script gets none of our keys."""


def can_install(cli: CliStatus) -> bool:
    return cli.install.split()[0] in INSTALLERS


async def install(cli: CliStatus, environment: Environment) -> None:
    name, *arguments = shlex.split(cli.install)
    if not (installer := on_path(name, environment)):
        raise UsageError(f"{name} is not on the server's PATH. Install it first.")
    variables = {name: value for name, value in environment.variables.items() if name.startswith(_INHERITED)}
    process = await asyncio.create_subprocess_exec(
        installer,
        *arguments,
        env=variables | environment.network_variables(),
        cwd="/",
        stdin=DEVNULL,
        stdout=PIPE,
        stderr=STDOUT,
    )
    try:
        output, _ = await asyncio.wait_for(process.communicate(), SECONDS)
    except TimeoutError:
        process.kill()
        raise SmithError(f"`{cli.install}` took over {SECONDS // 60} minutes. Run it by hand.") from None
    if process.returncode:
        raise SmithError(f"`{cli.install}` failed: {output.decode(errors='replace').strip()[-800:]}")
    if not on_path(program_of(cli.provider).name, environment):
        raise SmithError(f"{cli.title} was installed, but into a folder that is not on the server's PATH.")
