"""A run's state, which is nothing but its events, folded."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, TypeVar

from ticketsmith import events
from ticketsmith.agent.conversation import Conversations
from ticketsmith.agent.ledger import Ledger
from ticketsmith.records.charges import Budget
from ticketsmith.records.following import PullState
from ticketsmith.records.plans import Opinion, Plan
from ticketsmith.records.runs import RunRequest, RunSummary, Status
from ticketsmith.records.tickets import Ticket
from ticketsmith.store.database import Database
from ticketsmith.store.event_log import Entry, read_events

DEVELOPER_ROLES = ("planner", "developer")

OfRepository = TypeVar("OfRepository", events.BaseChosen, events.CommandsFixed, events.Pushed)


@dataclass
class RunState:
    id: str
    created: datetime
    updated: datetime
    request: RunRequest
    project: str | None
    pipeline: str
    steps: tuple[str, ...]
    budget: Budget
    agenda: list[str]
    """The steps still to take, the current one first."""

    status: Status = Status.QUEUED
    pause: events.RunPaused | None = None
    ending: events.RunEnded | None = None
    turned: datetime | None = None
    """When it last paused, was told to go on, or ended."""
    trail: list[events.StepFinished] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    ledger: Ledger = field(default_factory=Ledger)
    conversations: Conversations = field(default_factory=Conversations)

    approved: set[str] = field(default_factory=set)
    answers: list[tuple[str, str]] = field(default_factory=list)
    """What people were asked, and what they said."""
    feedback: str | None = None
    """What the developer has yet to hear."""

    ticket: Ticket = field(default_factory=lambda: Ticket(title=""))
    base: events.BaseChosen | None = None
    commands: events.CommandsFixed | None = None
    located: events.Located | None = None
    plan: Plan | None = None
    panel: events.PanelChosen | None = None
    opinions: dict[tuple[int, str], Opinion] = field(default_factory=dict)
    """By round and role."""
    discussed: events.Discussed | None = None
    work: events.WorkFinished | None = None
    tested: events.Tested | None = None
    linted: events.Linted | None = None
    reviews: dict[str, events.Reviewed] = field(default_factory=dict)
    pushed: events.Pushed | None = None
    published: events.Published | None = None
    pulls: dict[str, PullState] = field(default_factory=dict)
    """Its pull requests, by address."""
    _by_repository: dict[tuple[type[events.Event], str], Any] = field(default_factory=dict)

    @classmethod
    def begin(cls, run_id: str, first: events.RunRequested, at: datetime) -> "RunState":
        follows = first.request.follows
        pulls: dict[str, PullState] = {follows.url: "open"} if follows else {}
        return cls(run_id, at, at, **dict(first), agenda=list(first.steps), pulls=pulls)

    @property
    def reasons(self) -> tuple[str, ...]:
        """What the run waits for, or why it was not delivered."""
        if self.pause:
            return (self.pause.detail,)
        return self.ending.reasons if self.ending else ()

    @property
    def pr_state(self) -> PullState | None:
        order: tuple[PullState, ...] = ("open", "closed", "merged")
        return next((each for each in order if each in self.pulls.values()), None)

    @property
    def has_committed(self) -> bool:
        return bool(self.pushed and self.base and self.pushed.commit != self.base.builds_on)

    @property
    def repositories(self) -> list[str]:
        """Their names, if the run spans several."""
        return [name for kind, name in self._by_repository if kind is events.BaseChosen and name]

    def latest(self, kind: type[OfRepository], repository: str) -> OfRepository | None:
        return self._by_repository.get((kind, repository))

    def rounds(self, step: str) -> int:
        return sum(finished.step == step for finished in self.trail)

    def after(self, event: events.Event) -> "RunState":
        """How the run would stand once it had started, paused or ended so."""
        foreseen = copy(self)
        foreseen._follow_course(event)
        foreseen._follow_pulls(event)
        return foreseen

    def apply(self, event: events.Event, at: datetime) -> None:
        self.updated = at
        self.conversations.apply(event)
        self._follow_course(event)
        self._follow_dialogue(event)
        self._follow_pulls(event)
        if name := _LATEST.get(type(event)):
            setattr(self, name, event)
        if isinstance(event, events.BaseChosen | events.CommandsFixed | events.Pushed):
            self._by_repository[type(event), event.repository] = event
        if isinstance(event, events.WorkFinished):  # A repository that was pushed may have changed again.
            self._by_repository = {k: v for k, v in self._by_repository.items() if k[0] is not events.Pushed}
        if isinstance(event, events.RunPaused | events.RunQueued | events.RunEnded):
            self.turned = at

    def _follow_course(self, event: events.Event) -> None:
        match event:
            case events.RunQueued():
                self.status, self.pause, self.ending = Status.QUEUED, None, None
            case events.RunStarted():
                self.status, self.pause, self.ending = Status.RUNNING, None, None
            case events.RunPaused():
                self.status, self.pause = Status.WAITING, event
            case events.RunEnded():
                self.status, self.pause, self.ending = event.status, None, event
            case events.StepFinished():
                self.trail.append(event)
                self.agenda[:1] = event.inserted
            case events.Warned() if event.text not in self.warnings:
                self.warnings.append(event.text)
            case events.Charged():
                self.ledger.add(event)
            case events.BudgetRaised():
                self.budget = event.budget

    def _follow_pulls(self, event: events.Event) -> None:
        if isinstance(event, events.PullOpened | events.PullChanged):
            self.pulls = {
                **self.pulls,
                event.url: event.state if isinstance(event, events.PullChanged) else "open",
            }

    def _follow_dialogue(self, event: events.Event) -> None:
        match event:
            case events.TicketFetched():
                self.ticket = event.ticket
            case events.PlanProposed() | events.Discussed():
                self.plan = event.plan
            case events.Approved():
                self.approved.add(event.subject)
            case events.Answered():
                self.answers.append((self.pause.detail if self.pause else "", event.text))
            case events.FeedbackGiven():
                self.feedback = "\n\n".join(filter(None, (self.feedback, event.text)))
                self.approved.discard("ci_changes")  # The developer may now alter what was approved.
            case events.MessageAdded() if event.role in DEVELOPER_ROLES:
                self.feedback = None
            case events.Opined():
                self.opinions[event.round, event.role] = event.opinion
                self.conversations.pop(event.role, None)
            case events.Reviewed():
                self.reviews[event.role] = event
                # So that the next round starts with fresh eyes.
                self.conversations.pop(event.role, None)

    def summary(self) -> RunSummary:
        return RunSummary(
            id=self.id,
            status=self.status,
            title=_storable(self.ticket.title or self.request.task)[:200],
            project=self.project,
            ticket=self.ticket.key,
            step=self.agenda[0] if self.agenda else None,
            waiting_for=self.pause.waiting_for if self.pause else None,
            detail=_storable(" ".join(self.reasons)) or None,
            branch=self.base.work_branch if self.base and self.pushed else None,
            pr_url=self.published.pr_url if self.published else next(iter(self.pulls), None),
            pr_state=self.pr_state,
            proof=self.tested.evidence.proof if self.tested else "not_run",
            tokens=self.ledger.tokens.total,
            cost_usd=self.ledger.usd,
            created=self.created,
            updated=self.updated,
        )


_LATEST: dict[type[events.Event], str] = {
    events.BaseChosen: "base",
    events.CommandsFixed: "commands",
    events.Located: "located",
    events.PanelChosen: "panel",
    events.Discussed: "discussed",
    events.WorkFinished: "work",
    events.Tested: "tested",
    events.Linted: "linted",
    events.Pushed: "pushed",
    events.Published: "published",
}


def _storable(text: str) -> str:
    """PostgreSQL has no room for NUL in a text column."""
    return text.replace("\0", "")


def load_outline(database: Database, run_id: str) -> RunState:
    """The state without its conversations, which are most of its size."""
    return load_state(database, run_id, without=(events.ConversationStarted, events.MessageAdded))


def follow_state(
    database: Database, run_id: str, listener: Callable[[events.Event, RunState], None] | None
) -> Callable[[], RunState]:
    """For a run that another process writes. Each call tells the listener what is new."""
    entries = read_events(database, run_id)
    state, last = _folded(run_id, entries), entries[-1].id

    def catch_up() -> RunState:
        nonlocal last
        for entry in read_events(database, run_id, after=last):
            state.apply(entry.event, entry.at)
            last = entry.id
            if listener:
                listener(entry.event, state)
        return state

    return catch_up


def load_state(database: Database, run_id: str, without: Sequence[type[events.Event]] = ()) -> RunState:
    return _folded(run_id, read_events(database, run_id, without=without))


def _folded(run_id: str, entries: list[Entry]) -> RunState:
    first, *rest = entries
    assert isinstance(first.event, events.RunRequested)
    state = RunState.begin(run_id, first.event, first.at)
    for entry in rest:
        state.apply(entry.event, entry.at)
    return state
