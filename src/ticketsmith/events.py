"""Everything that can happen. Progress, reports, costs and resuming all read these and nothing else.

An event is stored under its class name with its fields as JSON, so both are a stored format.
A `tree` field is the digest of the checkpoint that the event speaks about.
"""

from datetime import datetime
from typing import Literal

from pydantic import Field, JsonValue

from ticketsmith.records import Record
from ticketsmith.records.changes import Change, FileChange
from ticketsmith.records.charges import Budget, Charge
from ticketsmith.records.evidence import TestEvidence
from ticketsmith.records.following import PullState
from ticketsmith.records.messages import Message, ToolSpec
from ticketsmith.records.plans import Opinion, Plan, Review
from ticketsmith.records.runs import RunRequest, Status, WaitingFor
from ticketsmith.records.scopes import Draft, Scope
from ticketsmith.records.tickets import Ticket


class Event(Record):
    """One fact, appended once and never changed."""


# A conversation. `role` says whose it is.


class ConversationStarted(Event):
    """Replaces the role's earlier conversation, if it had one."""

    role: str
    system: str
    tools: tuple[ToolSpec, ...]
    compacted: bool = False


class MessageAdded(Event):
    role: str
    message: Message
    headline: str = ""
    """For a tool's result, the call in a few words."""


class CliActed(Event):
    """A coding CLI started, or used one of its own tools."""

    role: str
    headline: str


class Charged(Event):
    """A line of the ledger."""

    role: str
    charge: Charge


# A chat, in the terminal or through the library.


class ChatOpened(Event):
    folder: str
    origin: str | None = None
    """The stream whose first `length` events this one goes on from."""
    length: int = 0


class ChatSaved(Event):
    """Names the point that follows the stream's first `length` events."""

    name: str
    length: int


class TurnStarted(Event):
    text: str


class TurnUndone(Event):
    """The conversation is again as it was before the last turn."""


class PersonaChanged(Event):
    personas: tuple[str, ...]
    """The current one comes last."""
    note: str = ""


class ConversationReframed(Event):
    """The messages so far go on under this prompt, these tools and this model."""

    system: str
    tools: tuple[ToolSpec, ...]
    model: str


class ConversationTrimmed(Event):
    """Only this slice of the messages is kept."""

    start: int = 0
    end: int | None = None


class CallDecided(Event):
    """A call needed consent."""

    role: str
    call: str
    reason: str
    allowed: bool


class CallStarted(Event):
    role: str
    call: str


class FilesChanged(Event):
    role: str
    changes: tuple[FileChange, ...]


# A run's course.


class RunRequested(Event):
    request: RunRequest
    project: str | None
    pipeline: str
    steps: tuple[str, ...]
    budget: Budget


class RunStarted(Event):
    """A process has taken the run, for the first time or after a pause."""


class RunPaused(Event):
    waiting_for: WaitingFor
    detail: str


class RunQueued(Event):
    """What the run waited for has come, so any process may continue it."""


class RunEnded(Event):
    status: Status
    reasons: tuple[str, ...] = ()
    misconfigured: bool = False
    """A key or setting is at fault rather than the work."""


class StepStarted(Event):
    step: str


class StepFinished(Event):
    step: str
    result: Literal["ok", "failed", "skipped"]
    summary: str
    seconds: float
    role: str | None = None
    """The agent that was paid during it, if any."""
    inserted: tuple[str, ...] = ()


class Warned(Event):
    text: str


# What people decide.


class Approved(Event):
    subject: Literal["plan", "ci_changes"]
    by: str


class Answered(Event):
    """A person's answer to a question, or what they want changed in the plan."""

    text: str
    by: str


class BudgetRaised(Event):
    budget: Budget


# What steps find and do.


class TicketFetched(Event):
    ticket: Ticket


class BaseChosen(Event):
    branch: str | None
    commit: str
    work_branch: str
    builds_on: str | None = None
    """The head of the work branch, when the run adds to it."""
    conflicts: tuple[str, ...] = ()
    """Files in which that head and the base disagree."""
    repository: str = ""
    """Which of a project's several this is about; empty for the only one, or for all of them as one."""


class CommandsFixed(Event):
    """Chosen from the base commit, so that no change can alter how it is tested."""

    setup: str | None
    test: str | None
    lint: str | None
    repository: str = ""


class Located(Event):
    paths: tuple[str, ...]
    confidence: float
    brief: str
    tests: tuple[str, ...]


class PlanProposed(Event):
    plan: Plan


class PanelChosen(Event):
    names: tuple[str, ...]
    """The specialists who discuss the plan."""


class Opined(Event):
    role: str
    round: int
    opinion: Opinion


class Discussed(Event):
    """A round is over."""

    plan: Plan
    """With the opinions of it."""


class FeedbackGiven(Event):
    """Words that the developer reads when it next works."""

    text: str


class WorkFinished(Event):
    summary: str
    changes: tuple[Change, ...]
    tree: str
    stopped: str | None = None
    """Why the developer had to be stopped, if it did not call `finish`."""
    replies: dict[int, str] = Field(default_factory=dict)
    """In a follow-up, the answer to each point, by its number."""


class Tested(Event):
    evidence: TestEvidence
    tree: str


class Linted(Event):
    passed: bool
    tree: str


class Reviewed(Event):
    role: str
    review: Review
    tree: str


class Pushed(Event):
    commit: str
    repository: str = ""


class PullOpened(Event):
    """Or updated, by a later run on the same ticket."""

    url: str
    place: str
    number: int
    repository: str = ""


class PullChanged(Event):
    """It was merged, closed or reopened. This may come long after the run has ended."""

    url: str
    state: PullState


class Published(Event):
    pr_url: str | None
    objections: tuple[str, ...]
    """Why the change is not delivered; empty when it is."""

    def ending(self) -> RunEnded:
        status = Status.NEEDS_ATTENTION if self.objections else Status.DELIVERED
        return RunEnded(status=status, reasons=self.objections)


# Scoping an idea. What the person says is `Answered`.


class ScopeOpened(Event):
    request: RunRequest
    """Its task is the idea."""
    project: str | None
    by: str


class ScopeHeld(Event):
    """Until it is freed, nobody else may act on the scope."""

    owner: str
    until: datetime


class ScopeFreed(Event):
    pass


class QuestionAsked(Event):
    text: str


class LockRequested(Event):
    by: str


class ScopeLocked(Event):
    """Replaces any earlier drafts."""

    scope: Scope
    drafts: tuple[Draft, ...]


class DraftEdited(Event):
    draft: Draft
    by: str


class DraftDropped(Event):
    number: int
    by: str


class DraftApproved(Event):
    number: int
    by: str


class FilingBegun(Event):
    """Stored before the tracker is asked, so that a later try knows to look for the ticket first."""

    number: int
    at: datetime


class DraftFiled(Event):
    number: int
    key: str
    url: str | None


class DraftStarted(Event):
    number: int
    run_id: str


# The board.


class BoardChanged(Event):
    """A card was added to the backlog, or something was taken off the board."""

    by: str


class ErrandMoved(Event):
    """Where some work that a page set going stands, such as indexing a repository."""

    state: Literal["working", "done", "failed"]
    text: str = ""
    result: JsonValue = None
    owner: str


EVENTS = {kind.__name__: kind for kind in Event.__subclasses__()}
