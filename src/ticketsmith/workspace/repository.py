"""A run's own git directory, which sandboxed commands can read but never write."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.config.environment import Environment
from ticketsmith.workspace.git import WITHOUT_USER_CONFIG, GitError, git, line

# These outrank any .gitattributes, so a file's bytes are its blob's and no driver is ever chosen.
_ATTRIBUTES = "* -text -filter -ident -working-tree-encoding !eol !diff !merge\n"


@dataclass(frozen=True)
class Repository:
    git_dir: Path
    root: Path
    environment: Environment

    async def create(self, like_commit: str) -> None:
        self.root.mkdir(parents=True, exist_ok=True)
        await self.git("init", "--template=", *(["--object-format=sha256"] if len(like_commit) > 40 else []))
        (self.git_dir / "info").mkdir(exist_ok=True)
        (self.git_dir / "info/attributes").write_text(_ATTRIBUTES)
        # Only git inside the sandbox follows this pointer.
        (self.root / ".git").write_text(f"gitdir: {os.path.relpath(self.git_dir, self.root)}\n")

    async def git(
        self,
        *arguments: str | Path,
        stdin: bytes = b"",
        index: Path | None = None,
        variables: Mapping[str, str] = {},
    ) -> bytes:
        """Runs git with no configuration but ours, whatever the working tree holds."""
        ours = {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(self.root), "GIT_LITERAL_PATHSPECS": "1"}
        if index:
            ours["GIT_INDEX_FILE"] = str(index)
        return await git(
            *arguments,
            cwd=self.root,
            environment=self.environment,
            stdin=stdin,
            config={"core.excludesFile": "", "core.attributesFile": "", "checkout.workers": "0"},
            variables={**WITHOUT_USER_CONFIG, **ours, **variables},
        )

    async def find(self, revision: str) -> str | None:
        try:
            return line(await self.git("rev-parse", "--verify", "--quiet", "--end-of-options", revision))
        except GitError:
            return None

    async def contains(self, commit: str, ancestor: str) -> bool:
        return not await self.git("rev-list", "--max-count=1", ancestor, f"^{commit}")
