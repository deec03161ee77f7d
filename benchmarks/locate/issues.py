"""The labelled issues, and the index of each one's repository as it was before the fix."""

import argparse
import json
import os
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from ticketsmith.config.environment import Environment
from ticketsmith.knowledge.index import Index, open_index


@dataclass(frozen=True)
class Issue:
    dataset: str
    id: str
    repo: str
    base_commit: str
    text: str
    files: list[str]
    symbols: list[str]
    """`path::Class.method`, for each definition that the fix changed. Empty where that is not labelled."""

    @property
    def title(self) -> str:
        return self.text.strip().partition("\n")[0]


def parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description)
    options.add_argument("data", nargs="+", type=Path, help="JSON Lines files of issues")
    options.add_argument("--repos", type=Path, required=True, help="a folder of clones, as OWNER/NAME")
    options.add_argument("--work", type=Path, required=True, help="a folder for the index and the signals")
    return options


def read_issues(files: list[Path]) -> list[Issue]:
    rows = [(file.stem, json.loads(line)) for file in files for line in file.read_bytes().splitlines()]
    issues = [
        Issue(name, r["id"], r["repo"], r["base_commit"], r["issue"], r["files"], r.get("symbols", []))
        for name, r in rows
    ]
    # In order of age, each tree is a small step from the last.
    return sorted(issues, key=lambda issue: (issue.repo, int(issue.id.rpartition("-")[2])))


async def indexed(issues: list[Issue], repos: Path, work: Path) -> AsyncIterator[tuple[Issue, Index]]:
    """History is read from the base commit backwards, so the fix is never in it."""
    environment = Environment(dict(os.environ))
    for issue in issues:
        yield issue, await open_index(work / "index", repos / issue.repo, environment, rev=issue.base_commit)


def held_out(work: Path, repo: str) -> dict[str, dict[str, float]]:
    """The weights that fit.py found without this repository."""
    return {name: by_repo[repo] for name, by_repo in json.loads((work / "held-out.json").read_text()).items()}
