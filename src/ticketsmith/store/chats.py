"""Finds conversations in the event log."""

from dataclasses import dataclass, field
from datetime import datetime

import sqlalchemy as sa

from ticketsmith.events import EVENTS, ChatOpened, ChatSaved, TurnStarted
from ticketsmith.store.database import Database
from ticketsmith.store.tables import events

PREFIX = "chat-"


@dataclass
class SavedChat:
    id: str
    folder: str
    updated: datetime
    title: str = ""
    turns: int = 0
    marks: dict[str, tuple[datetime, int]] = field(default_factory=dict)
    """By the name given to it, when a point was saved and how many of the stream's events precede it."""


def list_chats(database: Database) -> list[SavedChat]:
    """The last one used comes first."""
    kinds = [kind.__name__ for kind in (ChatOpened, ChatSaved, TurnStarted)]
    is_chat = events.c.stream.between(f"{PREFIX}0", f"{PREFIX}g")  # A range can use the index.
    query = sa.select(events).where(is_chat, events.c.kind.in_(kinds)).order_by(events.c.id)
    with database.transaction() as connection:
        rows = connection.execute(query).all()
    chats: dict[str, SavedChat] = {}
    for row in rows:
        event = EVENTS[row.kind].model_validate_json(row.body)
        if isinstance(event, ChatOpened):
            title = chats[event.origin].title if event.origin in chats else ""
            chats[row.stream] = SavedChat(row.stream.removeprefix(PREFIX), event.folder, row.at, title)
        chat = chats[row.stream]
        chat.updated = row.at
        if isinstance(event, TurnStarted):
            chat.title, chat.turns = chat.title or event.text[:200], chat.turns + 1
        elif isinstance(event, ChatSaved):
            chat.marks[event.name] = row.at, event.length
    return sorted(chats.values(), key=lambda chat: chat.updated, reverse=True)


def count_events(database: Database, stream: str) -> int:
    with database.transaction() as connection:
        return connection.scalar(sa.select(sa.func.count()).where(events.c.stream == stream)) or 0
