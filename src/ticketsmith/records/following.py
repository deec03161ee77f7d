"""What a follow-up run is asked to do about one of our pull requests."""

from typing import Literal

from ticketsmith.records import Record

PullState = Literal["open", "merged", "closed"]


class Point(Record):
    """One thing on the pull request that is owed an answer."""

    kind: Literal["comment", "ci", "conflict"]
    keys: tuple[str, ...]
    """Names for the posts, or the result, that it is made of. They are the same at every look."""
    heading: str
    text: str = ""
    thread: str | None = None
    is_pressing: bool = True
    """False for mere talk, which is answered in a round but starts none."""


class FollowUp(Record):
    url: str
    number: int
    branch: str
    points: tuple[Point, ...]
    earlier: str
    """What the pull request's description said of the work so far."""
    siblings: tuple[str, ...] = ()
    """The ticket's pull requests in other repositories."""
