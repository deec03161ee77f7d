"""What to tell the user about a command that must ask, and whether it can work inside the sandbox.

Nothing here lets a command run. One that is not listed asks too, and runs confined.
"""

import re
from dataclasses import dataclass

from ticketsmith.agent.permissions.readers import git_subcommand, operands


@dataclass(frozen=True)
class Hazard:
    reason: str
    kind: str | None = None
    """What "always" would cover. None when it must ask every time."""
    unconfined: bool = False


# Each pattern is matched against the start of the command.
_NEED_MORE_THAN_THE_SANDBOX = {
    r"git (reset .*--(h|me)|clean|restore|rm|stash (drop|clear)|worktree remove|checkout( .*)? "
    r"(--|\.|-f|--force)( |$)|switch .*(-f|--force|--discard))": "discards uncommitted work",
    r"git push .*(-f|--force|--delete|--mirror|-d| [+:])": "overwrites history on a remote",
    r"git (rebase|reset|filter-\w+|commit .*--amend|(branch|tag) .*-[dDfM]|reflog|gc|prune|update-ref)": (
        "rewrites or removes history"
    ),
    r"git (checkout|switch|stash|merge|pull)": "changes the files in your working tree",
    r"git push": "publishes commits",
    r"git ": "changes the git repository",
    r"(pip[\d.x]*|python[\d.]* -m pip|uv( pip| tool)?|poetry|pdm|conda|mamba|npm|pnpm|yarn|bun|cargo"
    r"|go( mod)?|gem|bundle|composer|dotnet) (install|uninstall|add|remove|sync|lock|update|upgrade|ci|i|get"
    r"|fetch|download|tidy|restore|require)( |$)|(yarn|bundle) $": "installs or removes packages",
    r"(npm|pnpm|yarn|cargo|uv|poetry|gem|twine) (publish|unpublish|push|upload|yank)": "changes a registry",
    r"(curl|wget|ssh|scp|sftp|nc|ping|dig|gh|glab) ": "uses the network",
    r"(docker|podman|kubectl|helm|terraform|aws|gcloud|az|psql|mysql|redis-cli) ": "acts on a service",
    r"(sudo|doas|su|apt(-get)?|dnf|brew|systemctl|crontab) ": "changes this machine",
    r"(kill|pkill|killall|ps|pgrep|lsof) ": "reaches your other processes",
}
_ASK_EVERY_TIME = {
    r"rm (.* )?(-\w*[rR]|--r)|find .*-delete|rsync .*--del": "deletes whole folders",
    r"(shred|dd|truncate|mkfs\S*|wipefs) ": "destroys what files hold",
    r"(chmod|chown|chgrp) (.* )?(-\w*R|--rec)": "changes the rights of whole folders",
    r"(eval|exec|source|\.|xargs|find|env|command|builtin|nohup|watch|awk|gawk|busybox) "
    r"|(ba|z|da|k|fi)?sh (-|$)|(python[\d.]*|node|ruby|perl|php) (-(?!m )|$)": "can run any code",
}
_USUAL = {
    r"(rm|rmdir|unlink) ": "deletes files",
    r"(mv|cp|ln|tee|sed|patch|install|rsync|tar|unzip) ": "can overwrite files",
    r"(mkdir|touch|chmod) ": "changes files",
}
_TAKES_A_SUBCOMMAND = re.compile(
    r"npm|npx|pnpm|yarn|bun|deno|uv|uvx|poetry|pdm|hatch|pip[\d.x]*|cargo|go|make|just|mvnw?|gradlew?"
    r"|dotnet|bundle|rake|rails|composer|ruff|alembic|python[\d.]*|node|ruby|perl|php|(ba|z|da)?sh"
    r"|run|exec|manage\.py|artisan"
)


def hazard_of(words: list[str]) -> Hazard:
    program = words[0].rpartition("/")[2]
    line = f"{program} {' '.join(git_subcommand(words[1:]) if program == 'git' else words[1:])}"
    if reason := _first(_NEED_MORE_THAN_THE_SANDBOX, line):
        return Hazard(reason, unconfined=True)
    if reason := _first(_ASK_EVERY_TIME, line):
        return Hazard(reason)
    kind = _kind(words)
    if re.match(r"(uv|poetry|pdm|hatch|bundle|pnpm) (run|exec) \S", line) and len(rest := words[2:]) > 0:
        inner = hazard_of(rest)
        if inner.kind is None or rest[0].startswith("-"):
            return Hazard(inner.reason, unconfined=inner.unconfined)
    return Hazard(_first(_USUAL, line) or "runs code that may change files", kind)


def _first(reasons: dict[str, str], line: str) -> str | None:
    return next((reason for pattern, reason in reasons.items() if re.match(pattern, line, re.DOTALL)), None)


def _kind(words: list[str]) -> str:
    """The program, and the words that choose what it does: `pytest`, `npm run build`, `python -m mypy`."""
    length = 1
    while length < len(words) and _TAKES_A_SUBCOMMAND.fullmatch(words[length - 1].rpartition("/")[2]):
        if words[length].startswith("-") and words[length] != "-m":
            # An option may have a value, so there is no telling which word is the subcommand.
            return " ".join(words if operands(words[length:]) else words[:length])
        length += 2 if words[length] == "-m" else 1
    return " ".join(words[:length])
