"""Runs install commands in the sandbox, with the network and the download cache."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from ticketsmith.errors import SmithError
from ticketsmith.languages.toolchains.toolchain import Toolchain
from ticketsmith.workspace.shell import Access, Completed, Shell

TIME_LIMIT = 1800
PYTHON_TOOLS = ("uv", "poetry", "pipenv")
ENSURE_PIP = (
    '[ -x "$VIRTUAL_ENV/bin/pip3" ] || python -m ensurepip --default-pip >/dev/null || uv pip install pip'
)
TELLING = re.compile(r"(?i)error|fatal|fail|not found|no such|cannot|could not|unable|no matching|because")


class Installer:
    def __init__(self, shell: Shell, folder: str) -> None:
        self.shell = shell
        self.project = shell.root / folder
        self.has_installed = False
        self._tools = shell.scratch / "tools"
        shell.variables["SMITH_TOOLS"] = str(self._tools)
        self.put_on_path(self._tools / "bin")

    def configure(self, toolchain: Toolchain) -> None:
        self.shell.variables |= {
            name: value.format(scratch=self.shell.scratch) for name, value in toolchain.variables.items()
        }
        for folder in toolchain.programs:
            self.put_on_path(self.project / folder)

    def put_on_path(self, folder: Path) -> None:
        self.shell.path_prefix[:] = [folder, *(other for other in self.shell.path_prefix if other != folder)]

    async def install(self, ways: Sequence[str]) -> None:
        """Tries each way until one works. The first one's failure is reported, since the others are fall-backs."""
        failures = []
        for way in ways:
            done = await self._run(f"cd {shlex.quote(str(self.project))} || exit\n{self._script(way)}")
            if done.exit_code == 0:
                self.has_installed = True
                return
            failures.append(_failure(way, done, "Give a command that works with --setup-command."))
            if done.timed_out:
                break
        if failures:
            raise failures[0]

    async def run_given(self, command: str, *, needs_pip: bool) -> None:
        done = await self._run(f"{ENSURE_PIP}\n{self._providing(command)}" if needs_pip else command)
        if done.exit_code != 0:
            raise _failure(command, done, "Correct the set-up command.")

    def _script(self, command: str) -> str:
        """uv is many times quicker, but pip knows the operator's pip.conf."""
        if command.startswith("pip install "):
            return (
                f"{{ command -v uv >/dev/null && uv {command}; }} || {{ {ENSURE_PIP}; python -m {command}; }}"
            )
        return self._providing(command)

    def _providing(self, command: str) -> str:
        """A missing Poetry goes in a virtualenv of its own, where its dependencies cannot meet the project's."""
        tool = next(iter(command.split()), "")
        if tool not in PYTHON_TOOLS:
            return command
        home = f'"$SMITH_TOOLS/{tool}"'
        return (
            f"{tool} --version >/dev/null 2>&1 || (\n"
            f"python -m venv --without-pip {home} && export VIRTUAL_ENV={home} PATH={home}/bin:$PATH &&\n"
            f"{{ {self._script(f'pip install {tool}')}; }} &&\n"
            f'mkdir -p "$SMITH_TOOLS/bin" && ln -sf {home}/bin/{tool} "$SMITH_TOOLS/bin/"\n'
            f")\nhash -r\n{command}"
        )

    async def _run(self, script: str) -> Completed:
        return await self.shell.run(
            script, timeout=TIME_LIMIT, access=Access.SETUP, variables={"UV_NO_SYNC": "0"}
        )


def gist(output: str) -> str:
    """The last few lines that speak of a failure, as one line."""
    lines = [" ".join(line.split())[:200] for line in output.splitlines()[-200:] if line.strip()]
    return " | ".join(list(dict.fromkeys(filter(TELLING.search, lines)))[-3:] or lines[-2:]).rstrip(".")


def _failure(command: str, done: Completed, remedy: str) -> SmithError:
    cause = f"it did not finish in {TIME_LIMIT} s" if done.timed_out else gist(done.output)
    cause = cause or f"it exited with status {done.exit_code}"
    return SmithError(
        f"Set-up failed at `{' '.join(command.split())[:200]}`: {cause}. {remedy} Full output: {done.log}"
    )
