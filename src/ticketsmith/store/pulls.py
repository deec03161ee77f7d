"""Our pull requests, so that news of one finds its runs. The table only repeats what their events say."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ticketsmith.events import Event, PullChanged, PullOpened
from ticketsmith.records.following import PullState
from ticketsmith.store.database import Database
from ticketsmith.store.tables import pulls


@dataclass(frozen=True)
class OurPull:
    url: str
    run_id: str
    """The run that opened it, or last took up its ticket afresh."""
    repository: str
    place: str
    number: int
    state: PullState


def note_pulls(connection: sa.Connection, run_id: str, new: Sequence[Event]) -> None:
    for event in new:
        if isinstance(event, PullOpened):
            connection.execute(pulls.delete().where(pulls.c.url == event.url))
            row = {**event.model_dump(), "place": event.place.lower(), "run_id": run_id, "state": "open"}
            connection.execute(pulls.insert(), row)
        elif isinstance(event, PullChanged):
            own = pulls.update().where(pulls.c.url == event.url, pulls.c.run_id == run_id)
            connection.execute(own.values(state=event.state))


def find_pulls(database: Database, **wanted: str | int) -> list[OurPull]:
    """Those whose fields have these values. A `place` is in lower case."""
    with database.transaction() as connection:
        return [OurPull(**row) for row in connection.execute(pulls.select().filter_by(**wanted)).mappings()]
