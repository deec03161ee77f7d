"""Appends events to a stream and reads them back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from ticketsmith.events import EVENTS, Event
from ticketsmith.store.database import Database
from ticketsmith.store.tables import events


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    event: Event


def append_events(connection: sa.Connection, stream: str, new: Sequence[Event], at: datetime) -> None:
    rows = [{"kind": type(event).__name__, "body": event.model_dump_json()} for event in new]
    if rows:
        connection.execute(events.insert().values(stream=stream, at=at), rows)


def read_events(database: Database, stream: str, after: int = 0) -> list[Entry]:
    """The stream's entries in order, from the one that follows the id `after`."""
    query = events.select().where(events.c.stream == stream, events.c.id > after).order_by(events.c.id)
    with database.transaction() as connection:
        rows = connection.execute(query).all()
    return [Entry(row.id, row.at, EVENTS[row.kind].model_validate_json(row.body)) for row in rows]
