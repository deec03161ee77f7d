"""Makes our commits, and tells them from those that people pushed."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ticketsmith.config.sandbox import GitSettings
from ticketsmith.errors import SmithError
from ticketsmith.workspace.git import GitError, git, line, split_paths
from ticketsmith.workspace.origin import Origin
from ticketsmith.workspace.remote import Remote
from ticketsmith.workspace.repository import Repository

_TRAILER = "\n\nTicketsmith-Seal: "


class BranchHasOtherWork(SmithError):
    """Pushing would drop commits that are not ours."""


def _seal(tree: str, parents: Sequence[str], message: str) -> str:
    """A person who amends, rewords or rebases our commit breaks its seal, and so makes it theirs."""
    return hashlib.sha256("\n".join([tree, *parents, message]).encode()).hexdigest()[:12]


async def make_commit(
    repository: Repository, tree: str, parents: Sequence[str], message: str, identity: dict[str, str]
) -> str:
    """Asked again for the same thing, it gives the same commit."""
    message = message.replace("\0", "").strip()
    seal = _seal(tree, parents, message)
    if commit := await repository.find(f"refs/smith/{seal}"):
        return commit
    options = [word for parent in parents for word in ("-p", parent)]
    text = f"{message}{_TRAILER}{seal}\n".encode()
    commit = line(await repository.git("commit-tree", tree, *options, stdin=text, variables=identity))
    await repository.git("update-ref", f"refs/smith/{seal}", commit)
    return commit


async def find_identity(repository: Repository, origin: Origin, settings: GitSettings) -> dict[str, str]:
    """Variables for one git command: from the settings, else the user's own, else ours."""
    environment = repository.environment
    folder = origin.path if origin.is_local and origin.path.is_dir() else Path("/")
    identity = {}
    for part, chosen, fallback in (
        ("NAME", settings.author_name, "Ticketsmith"),
        ("EMAIL", settings.author_email, environment.get("EMAIL") or "ticketsmith@localhost"),
    ):
        value = chosen or environment.get(f"GIT_AUTHOR_{part}")
        with suppress(GitError):
            value = value or line(await git("config", f"user.{part}", cwd=folder, environment=environment))
        identity[f"GIT_AUTHOR_{part}"] = author = value or fallback
        identity[f"GIT_COMMITTER_{part}"] = chosen or environment.get(f"GIT_COMMITTER_{part}") or author
    return identity


async def others_commits(repository: Repository, head: str, *known: str) -> list[str]:
    """The commits that lead to `head`, are not ours, and are not in the history of the known ones."""
    log = await repository.git("log", "-z", "--format=%H %T %P%n%B", head, "--not", *known, "--")
    theirs = []
    for record in split_paths(log):
        ids, _, body = record.encode(errors="replace").decode().partition("\n")
        commit, tree, *parents = ids.split()
        message, _, seal = body.rpartition(_TRAILER)
        if seal.strip() != _seal(tree, parents, message):
            theirs.append(commit)
    return theirs


async def fetch_head(repository: Repository, remote: Remote, branch: str) -> str | None:
    head = await remote.head(branch)
    if head and not await repository.find(f"{head}^{{commit}}"):
        await remote.fetch(f"refs/heads/{branch}")
    return head


async def push_commit(repository: Repository, remote: Remote, commit: str, branch: str) -> None:
    head = await fetch_head(repository, remote, branch)
    if head and await repository.contains(head, commit):
        return
    if head and (theirs := await others_commits(repository, head, commit)):
        raise BranchHasOtherWork(
            f"The branch {branch} has commits that Ticketsmith did not make, such as {theirs[0][:10]}, so it "
            "was left as it is. Merge, rename or delete it, then resume."
        )
    await remote.push(commit, branch, replacing=head)
