"""Which runs are due to a worker, and which workers there are.

The runs table is the truth. The workers' queue holds only offers, each good for one attempt at one run,
so an offer that is lost is made again and one that is stale does nothing.
"""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from ticketsmith.records.runs import Status
from ticketsmith.store import owners
from ticketsmith.store.database import Database
from ticketsmith.store.runs import LEASE, UNDER_WAY
from ticketsmith.store.tables import runs, workers

UNCLAIMED = timedelta(seconds=30)
"""A run that has stood queued this long was dropped by whoever meant to continue it or hand it on."""


@dataclass(frozen=True)
class Offer:
    run_id: str
    attempt: int

    @property
    def name(self) -> str:
        return f"{self.run_id}-{self.attempt}"


class Tally(NamedTuple):
    runs: int
    tokens: int
    usd: float
    oldest: datetime
    """The earliest of their last changes."""


@dataclass(frozen=True)
class Queue:
    database: Database

    def due(self, *, offered: bool) -> list[Offer]:
        """The runs that a worker should have and nobody has, oldest first."""
        dropped = (runs.c.status == Status.QUEUED) & (runs.c.updated < datetime.now(UTC) - UNCLAIMED)
        query = sa.select(runs.c.id, runs.c.attempt, runs.c.owner, runs.c.lease_until).where(
            runs.c.status.in_(UNDER_WAY),
            runs.c.for_workers | dropped,
            runs.c.offered == runs.c.attempt if offered else runs.c.offered.is_distinct_from(runs.c.attempt),
        )
        with self.database.transaction() as connection:
            rows = connection.execute(query.order_by(runs.c.created)).all()
        return [Offer(row.id, row.attempt) for row in rows if not owners.holds(row.owner, row.lease_until)]

    def mark_offered(self, offer: Offer) -> None:
        self._update(offer, offered=offer.attempt)

    def withdraw(self, offer: Offer) -> None:
        """Make the run due under a new offer."""
        self._update(offer, attempt=offer.attempt + 1, owner=None)

    def tallies(self) -> dict[str, Tally]:
        """By status."""
        sums = (sa.func.coalesce(sa.func.sum(column), 0) for column in (runs.c.tokens, runs.c.cost_usd))
        query = sa.select(runs.c.status, sa.func.count(), *sums, sa.func.min(runs.c.updated))
        with self.database.transaction() as connection:
            return {row[0]: Tally._make(row[1:]) for row in connection.execute(query.group_by(runs.c.status))}

    def beat(self, worker: str, busy: int, *, leaving: bool = False) -> None:
        until = datetime.now(UTC) + (timedelta() if leaving else LEASE)
        row = {"id": worker, "owner": owners.this_process(), "lease_until": until, "busy": busy}
        self.database.upsert(workers, [row])

    def living_workers(self) -> dict[str, int]:
        """Each with the number of runs that it is working on."""
        return {row.id: row.busy for row in self._workers() if owners.holds(row.owner, row.lease_until)}

    def dead_workers(self) -> list[str]:
        return [row.id for row in self._workers() if not owners.holds(row.owner, row.lease_until)]

    def forget(self, worker: str) -> None:
        with self.database.transaction() as connection:
            connection.execute(workers.delete().where(workers.c.id == worker))

    def _workers(self) -> list[sa.Row[str, str, datetime, int]]:
        with self.database.transaction() as connection:
            return list(connection.execute(workers.select()))

    def _update(self, offer: Offer, **values: object) -> None:
        with self.database.transaction() as connection:
            connection.execute(
                runs.update().where(runs.c.id == offer.run_id, runs.c.attempt == offer.attempt), values
            )
