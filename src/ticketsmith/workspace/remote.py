"""Asks an origin what it holds, fetches from it and pushes to it."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.config.environment import Environment
from ticketsmith.errors import SmithError, Unavailable, UsageError
from ticketsmith.workspace.git import GitError, git, line
from ticketsmith.workspace.origin import Origin

_REFUSALS = {
    r"Host key verification failed": "Connect once with ssh to accept the host's key.",
    r"Permission denied \(": "Check your SSH key, and that ssh-agent holds it.",
    r"could not read (User|Pass)|Authentication failed|error: 40[13]": "Check the token and its rights.",
    r"error: 30\d": "The repository has moved: use its new address.",
    r"not found|not appear to be a git repo": "Check the address, and that your key or token may read it.",
    r"certificate": "Set SMITH_CA_BUNDLE to your company's CA file.",
}
_RECEIVE_WITHOUT_TRACE = (
    f"git -c core.hooksPath={os.devnull} -c core.fsmonitor=false -c receive.autogc=false"
    " -c receive.denyCurrentBranch=refuse receive-pack"
)


async def ask_local(origin: Origin, environment: Environment, *arguments: str) -> str:
    """Runs git in the user's own repository."""
    if not origin.path.is_dir():
        raise UsageError(f"{origin.location} is not a folder. Give the path or address of a git repository.")
    return line(await git(*arguments, cwd=origin.path, environment=environment))


async def local_git_dir(origin: Origin, environment: Environment) -> Path:
    """Where the objects and branches are, also for a subfolder or a linked worktree."""
    try:
        return (origin.path / await ask_local(origin, environment, "rev-parse", "--git-common-dir")).resolve()
    except GitError as error:
        if "not a git repository" not in error.reason:
            raise UsageError(f"Git cannot read {origin.location}: {error.reason}") from None
        raise UsageError(f"{origin.location} is not a git repository. Run `git init` and commit.") from None


async def branch_ref(branch: str, environment: Environment) -> str:
    try:
        await git("check-ref-format", f"refs/heads/{branch}", cwd=Path("/"), environment=environment)
    except GitError:
        raise UsageError(f"Git does not allow {branch!r} as a branch name. Choose another.") from None
    return f"refs/heads/{branch}"


@dataclass(frozen=True)
class Remote:
    """Works with the user's own git configuration, for their SSH keys and credential helpers."""

    origin: Origin
    environment: Environment
    git_dir: Path | None = None
    timeout: float = 60

    async def refs(self, *patterns: str) -> list[tuple[str, str]]:
        """Pairs of a value (a commit, or `ref: NAME`) and the ref that has it."""
        output = await self.git("ls-remote", "--symref", "--", await self._address(), *patterns)
        rows = (row.partition("\t") for row in os.fsdecode(output).splitlines())
        return [(value, name) for value, _, name in rows]

    async def head(self, branch: str) -> str | None:
        ref = await branch_ref(branch, self.environment)
        return next((value for value, name in await self.refs(ref) if name == ref), None)

    async def fetch(self, refspec: str) -> None:
        await self.git("fetch", "--quiet", "--update-shallow", "--", await self._address(), refspec)

    async def push(self, commit: str, branch: str, replacing: str | None) -> None:
        """Moves the branch only if it still stands at `replacing`."""
        options = ["--no-follow-tags", "--no-signed", "--recurse-submodules=no"]
        options.append(f"--force-with-lease=refs/heads/{branch}:{replacing or ''}")
        if self.origin.is_local:
            options.append(f"--receive-pack={_RECEIVE_WITHOUT_TRACE}")
        await self.git(
            "push", "--quiet", *options, "--", await self._address(), f"{commit}:refs/heads/{branch}"
        )

    async def git(self, *arguments: str, cwd: Path = Path("/"), config: Mapping[str, str] = {}) -> bytes:
        try:
            return await git(
                *arguments,
                cwd=cwd,
                environment=self.environment,
                config={**self.origin.git_config(), **config},
                variables={"GIT_DIR": str(self.git_dir)} if self.git_dir else {},
                timeout=self.timeout,
            )
        except GitError as error:
            raise self._explain(arguments[0], error.reason) from None

    async def _address(self) -> str:
        if self.origin.is_local:
            return str(await local_git_dir(self.origin, self.environment))
        return self.origin.location

    def _explain(self, command: str, reason: str) -> SmithError:
        where = self.origin.location
        if "branch is currently checked out" in reason:
            return SmithError(f"The run's branch is checked out in {where}. Switch to another, then resume.")
        if "rejected]" in reason:
            return SmithError(f"{where} refused the push: {reason}")
        for sign, remedy in _REFUSALS.items():
            if found := re.search(f"[^.]*?({sign})[^.]*", reason):
                return UsageError(f"git {command} failed for {where}: {found[0].strip()}. {remedy}")
        return Unavailable(f"git {command} failed for {where}: {reason}")
