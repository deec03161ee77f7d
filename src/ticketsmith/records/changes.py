"""What a run did to one file."""

from typing import Literal

from ticketsmith.records import Record


class Change(Record):
    path: str
    kind: Literal["added", "modified", "deleted"]
    added: int = 0
    """Lines; none for a binary file."""
    removed: int = 0
