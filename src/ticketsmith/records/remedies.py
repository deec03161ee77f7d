"""The words in which an analyst says what to do about an instruction file."""

from typing import Literal

from ticketsmith.records import Record

Verdict = Literal["current", "changed", "dead", "unknown"]
Move = Literal["add", "strengthen", "fix-stale", "remove", "escalate", "skip"]


class Edit(Record):
    """With old empty, new is added to the end of the file."""

    path: str
    old: str = ""
    new: str = ""


class Hook(Record):
    """For command or edit: pattern is a regex, and blocks and allows are one example each."""

    refuses: Literal["whole_file_read", "command", "edit"]
    message: str
    pattern: str = ""
    blocks: str = ""
    allows: str = ""
