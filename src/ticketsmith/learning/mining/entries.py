"""What every agent's log is boiled down to."""

from typing import Literal, NamedTuple

Kind = Literal[
    "opened", "delegated", "said", "interrupted", "call", "result", "failure",
    "repair", "review_finding", "broken", "unknown",
]  # fmt: skip


class Entry(NamedTuple):
    kind: Kind
    """`delegated` opens a sub-agent's log, in which no person speaks."""
    at: str | None
    session: str | None = None
    folder: str | None = None
    call_id: str = ""
    tool: str = ""
    text: str = ""
    """A call's command or path, a failure's output, or what was said."""
    input_hash: int = 0
    has_range: bool = False
    lines: int = 0
    """The length of a result, or of the file that it shows."""
