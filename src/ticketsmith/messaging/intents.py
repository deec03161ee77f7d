"""Reads what a chat message asks for. No model is involved, and a place can be named only as a project."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

from ticketsmith.errors import UsageError

Verb = Literal["fix", "list", "create", "init", "status", "cancel", "help"]

LONGEST_REQUEST = 1000
USAGE: dict[Verb, tuple[str, str]] = {
    "fix": ("fix #65 in shop", "work on a ticket"),
    "list": ("list tickets in shop", "the open tickets"),
    "create": ('create ticket "Add logging" in shop', "file one; any further lines are its text"),
    "init": ("init shop", "describe the repository in its .smith/ folder"),
    "status": ("status", "the runs that were started here"),
    "cancel": ("cancel", "stop your run, or the one whose id follows"),
    "help": ("help", "this list"),
}

_IN = r"(?: (?:in|for|on) (?P<project>.+?))?"
_RUN = r"(?: (?:run )?(?P<subject>[0-9a-f]{4,8}))?"
_GRAMMAR: dict[Verb, str] = {
    "fix": rf"fix (?:(?:issue|ticket|bug) )?(?P<subject>#?[0-9]+|[a-z][a-z0-9_]+-[0-9]+){_IN}",
    "list": rf"list(?: open)?(?: tickets| issues)?{_IN}",
    "create": rf"create(?: an?)? (?:ticket|issue) [\"“„'\u2018](?P<subject>.+)[\"”“'\u2019]{_IN}",
    "init": r"init(?: (?:in )?(?P<project>.+?))?",
    "status": f"status{_RUN}",
    "cancel": f"cancel{_RUN}",
    "help": r"help|hi|hello|\?|",
}


@dataclass(frozen=True)
class Intent:
    verb: Verb
    subject: str = ""
    """A ticket's key, a new ticket's title, or the start of a run's id."""
    project: str = ""
    text: str = ""
    """A new ticket's text."""


def read_intent(message: str) -> Intent:
    first, _, rest = message.strip().partition("\n")
    if len(first) > LONGEST_REQUEST:
        raise UsageError(f"The first line is over the limit of {LONGEST_REQUEST:,} characters. Shorten it.")
    line = " ".join(first.split()).strip("`*")
    for verb, pattern in _GRAMMAR.items():
        if found := re.fullmatch(rf"(?:please )?(?:{pattern})[.!]?", line, re.IGNORECASE):
            if rest.strip() and verb in ("fix", "init"):
                raise UsageError("Nothing was started: a run would not read the lines after the first.")
            parts = found.groupdict("")
            subject = _spelled(verb, parts.get("subject", ""))
            return Intent(verb, subject, parts.get("project", "").strip("`*"), rest.strip())
    example = next((usage for verb, (usage, _) in USAGE.items() if line.lower().startswith(verb)), "help")
    raise UsageError(f"I did not understand that. Try: {example}")


def choose_project(written: str, known: Collection[str]) -> str:
    """With nothing written, the only one."""
    if written in known:
        return written
    if len(alike := [name for name in known if written.lower() in ("", name.lower())]) == 1:
        return alike[0]
    if not known:
        raise UsageError("There are no projects yet. The operator can add one with smith setup.")
    problem = f'There is no project "{written}".' if written else "Say which project."
    raise UsageError(f"{problem} There are: {', '.join(known)}.")


def _spelled(verb: Verb, subject: str) -> str:
    if verb == "fix":
        return f"#{subject}" if subject.isdigit() else subject.upper()
    return subject if verb == "create" else subject.lower()
