"""A journal for work that is not a run: a chat, a scoping talk, a question put to the knowledge base."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from ticketsmith.agent.conversation import Conversations
from ticketsmith.agent.ledger import Ledger
from ticketsmith.errors import SmithError
from ticketsmith.events import Charged, Event
from ticketsmith.records.charges import Budget
from ticketsmith.store.database import Database
from ticketsmith.store.event_log import append_events, read_events


class OutOfBudget(SmithError):
    """No further model call may be paid for."""


class StreamJournal:
    """Keeps its events in the one event log, and picks up whatever the stream already holds."""

    def __init__(
        self, database: Database, stream: str, budget: Budget, listener: Callable[[Event], None] | None = None
    ) -> None:
        self.stream, self.budget = stream, budget
        self.conversations = Conversations()
        self.ledger = Ledger()
        self._database, self._listener = database, listener
        for entry in read_events(database, stream):
            self._apply(entry.event)

    def record(self, *events: Event) -> None:
        with self._database.transaction() as connection:
            append_events(connection, self.stream, events, datetime.now(UTC))
        for event in events:
            self._apply(event)
            if self._listener:
                self._listener(event)

    async def record_with_changes(self, event: Event, paths: Sequence[str] | None) -> None:
        self.record(event)

    def check_budget(self) -> None:
        if reason := self.ledger.exhausted(self.budget):
            raise OutOfBudget(f"{reason} Raise `limits` in smith.yml to go on.")

    def _apply(self, event: Event) -> None:
        self.conversations.apply(event)
        if isinstance(event, Charged):
            self.ledger.add(event)
