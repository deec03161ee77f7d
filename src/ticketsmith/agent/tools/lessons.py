"""What the analyst, the sceptic and the explorers hand back."""

from pydantic import Field

from ticketsmith.agent.tools.report import Report
from ticketsmith.records.remedies import Edit, Hook, Move, Verdict


class Propose(Report):
    """Hand in your one move."""

    move: Move
    diagnosis: str
    title: str = ""
    expected_effect: str = ""
    edits: list[Edit] = Field(default_factory=list)
    hook: Hook | None = None


class Vet(Report):
    """Say whether the proposal should reach a person."""

    sound: bool
    reason: str


class Conclude(Report):
    """Give your verdict on the claim, and the source that shows it."""

    verdict: Verdict
    evidence: str
