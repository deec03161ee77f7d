"""What a run or a tool did to one file."""

from typing import Literal

from ticketsmith.records import Record


class Change(Record):
    path: str
    kind: Literal["added", "modified", "deleted"]
    added: int = 0
    """Lines; none for a binary file."""
    removed: int = 0


class FileChange(Record):
    """Its versions are those of `Snapshots`; None where the file did not exist."""

    path: str
    before: str | None
    after: str | None
