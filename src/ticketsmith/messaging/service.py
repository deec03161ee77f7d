"""What each chat service's package provides."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

from ticketsmith.errors import SmithError, Unavailable
from ticketsmith.messaging.cards import Card
from ticketsmith.messaging.places import Place


@dataclass(frozen=True)
class Answer:
    """To an HTTP request."""

    status: int
    body: str = ""
    content_type: str = "application/json"


UNVERIFIED = Answer(401, '{"error": "The request could not be verified."}')


class Throttled(Unavailable):
    def __init__(self, retry_after: str | None) -> None:
        self.seconds = min(int(retry_after), 3600) if retry_after and retry_after.isdecimal() else 5
        super().__init__(f"The service asks for a pause of {self.seconds} s.")


class MessageGone(SmithError):
    """It was deleted, or may no longer be edited."""


class Service(Protocol):
    async def receive(self, headers: Mapping[str, str], body: bytes) -> Answer:
        """Verify a request, and put what it says into the inbox."""

    async def show(self, place: Place, card: Card, posted: str | None) -> str:
        """Post the card, or put it in place of the one `posted`. Gives the message's id."""

    def pace(self, place: Place, is_edit: bool) -> tuple[str, float]:
        """The name of the rate limit that such a call counts against, and the seconds between two."""
