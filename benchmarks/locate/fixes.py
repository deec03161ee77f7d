"""Which test files an issue's fix changed. The data does not say, so the fix is looked up in the history."""

import subprocess
from pathlib import Path

from issues import Issue

from ticketsmith.languages.roles import is_test


def changed_tests(issue: Issue, repos: Path) -> list[str]:
    """Takes the first later commit that changes exactly the issue's files, apart from tests and docs."""

    def git(*arguments: str) -> str:
        command = ["git", "-C", repos / issue.repo, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout

    later = git("rev-list", "--reverse", "--first-parent", f"{issue.base_commit}..HEAD").split()[:30]
    if not later:
        return []
    log = git("log", "--no-walk=unsorted", "-m", "--first-parent", "--name-only", "--format=%x00", *later)
    suffixes = {Path(path).suffix for path in issue.files}
    for changed in map(str.split, log.split("\0")):
        if {path for path in changed if Path(path).suffix in suffixes and not is_test(path)} == set(
            issue.files
        ):
            return [path for path in changed if is_test(path)]
    return []
