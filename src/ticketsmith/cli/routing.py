"""Works out which command is meant when none is named."""

import re
from collections.abc import Collection

_ROOTS_OWN = ("--help", "--version")
_LINK = re.compile(r"https?://\S+")


def route(arguments: list[str], commands: Collection[str]) -> list[str]:
    """Bare `smith` is the REPL. Several words are a run if they name a ticket, and otherwise a message."""
    first = arguments[0] if arguments else "--"
    if first in _ROOTS_OWN or (first in commands and first != "chat"):
        return arguments
    if first == "chat":
        return _with_resume_value(arguments)
    if first.startswith("-"):
        return _with_resume_value(["chat", "--bare", *arguments])
    end = next((place for place, word in enumerate(arguments) if word.startswith("-")), len(arguments))
    words = " ".join(arguments[:end])
    # Without quotes, `smith shwo 12ab` is more likely a slip than a message worth paying for.
    if len(first.split()) < 2 and not _LINK.fullmatch(first) and (end < 2 or _is_slip(first, commands)):
        return arguments
    return ["run", *arguments] if _names_a_ticket(words) else _with_resume_value(["chat", *arguments])


def _is_slip(word: str, commands: Collection[str]) -> bool:
    from difflib import get_close_matches

    return word.lower() != "how" and bool(get_close_matches(word.lower(), commands, cutoff=0.75))


def _names_a_ticket(words: str) -> bool:
    from ticketsmith.cli.options import current_settings
    from ticketsmith.hosting.references import parse_reference

    return parse_reference(words, current_settings().projects) is not None


def _with_resume_value(arguments: list[str]) -> list[str]:
    """`--resume` needs no id, and a message that follows it is none."""
    if "--resume" not in arguments:
        return arguments
    place = arguments.index("--resume") + 1
    has_id = re.fullmatch(r"\w[\w.-]*", "".join(arguments[place : place + 1]))
    return arguments if has_id else [*arguments[:place], "last", *arguments[place:]]
