"""Puts what people say and press into the inbox. It makes no outside call, so it can be answered at once."""

import asyncio
import hashlib

from ticketsmith.messaging.cards import Press
from ticketsmith.messaging.places import Place, is_listed
from ticketsmith.pipeline.engine import Engine
from ticketsmith.records import Record
from ticketsmith.store.inbox import Inbox

CHAT_TOPIC = "chat"


class Said(Record):
    place: Place
    person: str
    name: str | None = None
    text: str = ""
    """A request, or with a press the answer that goes with it."""
    press: Press | None = None

    @property
    def by(self) -> str:
        return f"{self.name or self.person} on {self.place.service.title()}"


async def accept(engine: Engine, delivery: str, said: Said) -> None:
    """`delivery` is the same for each time that the service sends it, and only the first counts."""
    settings, place = engine.settings, said.place
    text = said.text.encode(errors="replace").decode() if is_listed(settings, place) else ""
    body = said.model_copy(update={"text": settings.masker(text)}).model_dump_json()
    id = hashlib.sha256(f"{place.service} {delivery}".encode()).hexdigest()[:32]
    topic = f"{CHAT_TOPIC} {place.service} {place.room} {said.person}"
    await asyncio.to_thread(Inbox(engine.store.database).add, id, topic, body)
