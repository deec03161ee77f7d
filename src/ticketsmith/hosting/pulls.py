"""Pull requests, their reviews and their CI results, in no service's format."""

from typing import Annotated, Literal

from pydantic import AfterValidator

from ticketsmith.hosting.cleaning import visible
from ticketsmith.hosting.posts import Line, Post
from ticketsmith.records import Record
from ticketsmith.records.following import PullState as PullState

Verdict = Literal["approved", "changes_requested", "commented"]
CheckState = Literal["pending", "passed", "failed", "skipped"]


class PullRequest(Record):
    number: int
    url: str
    title: str
    """Without the prefix by which some forges mark a draft."""
    state: PullState
    is_draft: bool
    branch: str
    base: str
    head: str
    """The commit at the tip of the branch."""
    has_conflicts: bool | None = None
    """None when the forge cannot say, and only git can."""


class Review(Post):
    verdict: Verdict


class Thread(Record):
    """A discussion on a line of the diff, or with no path, on the pull request as a whole."""

    id: str
    posts: tuple[Post, ...]
    path: Line | None = None
    line: int | None = None
    is_resolved: bool = False


class Check(Record):
    name: Line
    state: CheckState
    url: str | None = None
    log: Annotated[str, AfterValidator(visible)] = ""
    """For a failed check, the end of its log, or else whatever the forge says about it."""
