"""What the developer means to do, and what reviewers made of the result."""

from typing import Literal

from ticketsmith.records import Record


class Plan(Record):
    summary: str
    steps: tuple[str, ...]
    criteria: tuple[str, ...]
    """What must be true afterwards. Reviewers refer to these by number, from 1."""
    risky: bool = False


class Assessment(Record):
    """A reviewer's answer for one criterion."""

    number: int
    met: bool
    evidence: str


class Review(Record):
    verdict: Literal["approve", "request_changes", "inconclusive"]
    criteria: tuple[Assessment, ...] = ()
    findings: tuple[str, ...] = ()
    """For an inconclusive review, why there is no verdict."""
    model: str
    independent: bool
    """The model is of another family than the developer's."""
