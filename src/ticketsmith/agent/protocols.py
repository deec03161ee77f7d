"""What an agent offers to whoever employs it, and what it needs from them."""

from collections.abc import Sequence
from typing import Protocol

from ticketsmith.agent.conversation import Conversations
from ticketsmith.agent.ledger import Ledger
from ticketsmith.agent.tools.base import Call
from ticketsmith.errors import SmithError
from ticketsmith.events import Event
from ticketsmith.records.charges import Budget


class Stuck(SmithError):
    """The agent cannot go on, and paying for more turns would not help."""


class Agent(Protocol):
    async def work(self, message: str | None = None) -> Call | str:
        """Work until there is something to hand back: a call such as `plan` or `finish`, or plain words.

        `message` answers the call that was last handed back, or else is what the user says next.
        With no message, an agent whose process died picks up where its events end.
        """
        ...


class Journal(Protocol):
    """Where an agent's events go, and where it finds them again."""

    @property
    def conversations(self) -> Conversations: ...

    @property
    def budget(self) -> Budget: ...

    @property
    def ledger(self) -> Ledger: ...

    def record(self, *events: Event) -> None:
        """Store the events, all or none, and apply them to `conversations`."""

    async def record_with_changes(self, event: Event, paths: Sequence[str] | None) -> None:
        """Store a tool's result together with what it did to these paths, or to any if None."""

    def check_budget(self) -> None:
        """Raise if no further model call may be paid for."""
