"""An idea, on its way to becoming tickets."""

from datetime import datetime
from typing import Literal

from ticketsmith.records import Record

ScopeStatus = Literal["thinking", "asking", "drafted", "approved", "filed"]


class Scope(Record):
    """What was settled."""

    summary: str
    out_of_scope: tuple[str, ...] = ()
    assumptions: tuple[str, ...] = ()
    """What the product manager decided without asking."""


class Draft(Record):
    number: int
    title: str
    description: str
    criteria: tuple[str, ...]
    approved_by: str | None = None
    key: str | None = None
    """With `url`, the ticket that it became."""
    url: str | None = None
    run_id: str | None = None


class Remark(Record):
    by: str | None
    """None for the product manager."""
    text: str


class ScopeSummary(Record):
    """A scope as lists, pages and `--json` show it."""

    id: str
    status: ScopeStatus
    busy: bool
    """A process is at work on it. A scope that is `thinking` and not busy was interrupted."""
    title: str
    project: str | None
    talk: tuple[Remark, ...]
    question: str | None
    scope: Scope | None
    drafts: tuple[Draft, ...]
    revision: int
    """Rises whenever the drafts' words change."""
    tokens: int
    cost_usd: float | None
    created: datetime
    updated: datetime
