"""What the board shows: cards in the backlog, and runs by lane."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import sqlalchemy as sa

from ticketsmith.errors import NotFound
from ticketsmith.events import BoardChanged
from ticketsmith.records import Record
from ticketsmith.records.runs import RunSummary, Status
from ticketsmith.store.database import Database
from ticketsmith.store.event_log import append_events
from ticketsmith.store.runs import ACTIVE
from ticketsmith.store.tables import cards, pulls, runs, shelved

LaneName = Literal["backlog", "scoped", "approved", "dev", "qa", "review", "pr", "done"]

STREAM = "board"
DONE_SHOWN = 6
FAILURES_STAY = timedelta(days=3)
_STUCK = (Status.WAITING, Status.FAILED, Status.NEEDS_ATTENTION)
_STEPS: dict[LaneName, tuple[str, ...]] = {
    "approved": ("fetch_ticket",),
    "qa": ("lint", "verify", "qa"),
    "review": ("review", "publish", ""),
}


class BacklogCard(Record):
    id: str
    project: str
    ticket: str | None = None
    title: str
    body: str = ""
    url: str | None = None
    created: datetime


@dataclass(frozen=True)
class Filter:
    words: str = ""
    project: str = ""
    needs_person: bool = False

    def admits(self, project: str | None, *texts: str | None) -> bool:
        text = " ".join(filter(None, texts)).lower()
        return self.project in ("", project) and all(word in text for word in self.words.lower().split())

    def of_runs(self) -> sa.ColumnElement[bool]:
        return self.condition(runs) & (runs.c.status.in_(_STUCK) if self.needs_person else sa.true())

    def condition(self, table: sa.Table) -> sa.ColumnElement[bool]:
        text = table.c.title + " " + sa.func.coalesce(table.c.ticket, "") + " " + table.c.id
        # SQLite lowers only ASCII, so a word is also looked for as it was typed.
        words = (
            sa.or_(*(text.icontains(each, autoescape=True) for each in _spellings(word)))
            for word in self.words.split()
        )
        return sa.and_(table.c.project == self.project if self.project else sa.true(), *words)


@dataclass(frozen=True)
class BoardStore:
    database: Database

    def lanes(self, wanted: Filter, limit: int) -> dict[LaneName, tuple[int, list[RunSummary]]]:
        """How many runs each lane holds, and its first. Those that wait for a person lead."""
        is_fresh_failure = (runs.c.status == Status.FAILED) & (
            runs.c.updated > datetime.now(UTC) - FAILURES_STAY
        )
        is_open = runs.c.status.in_(ACTIVE) | (is_fresh_failure & runs.c.id.not_in(sa.select(shelved.c.id)))
        has_pull = runs.c.id.in_(sa.select(pulls.c.run_id).where(pulls.c.state == "open"))
        step = sa.func.coalesce(runs.c.step, "")
        by_step = sa.case(*((step.in_(steps), lane) for lane, steps in _STEPS.items()), else_="dev")
        matches = wanted.of_runs()

        lane = sa.case((is_open, by_step), else_="pr")
        order = (runs.c.status.not_in(_STUCK), runs.c.updated.desc())
        place = sa.func.row_number().over(partition_by=lane, order_by=order).label("place")
        size = sa.func.count().over(partition_by=lane).label("size")
        ranked = sa.select(runs.c.id, lane.label("lane"), place, size).where(is_open | has_pull, matches)
        first = ranked.subquery()
        query = sa.select(runs, first.c.lane, first.c.size).join(first, first.c.id == runs.c.id)

        lanes: dict[LaneName, tuple[int, list[RunSummary]]] = {}
        with self.database.transaction() as connection:
            for row in connection.execute(query.where(first.c.place <= limit).order_by("place")).mappings():
                lanes.setdefault(row["lane"], (row["size"], []))[1].append(RunSummary(**row))
            if not wanted.needs_person:
                done = runs.select().where(~(is_open | has_pull), matches).order_by(runs.c.updated.desc())
                count = _count(connection, runs, matches) - sum(size for size, _ in lanes.values())
                rows = connection.execute(done.limit(min(limit, count, DONE_SHOWN))).mappings()
                lanes["done"] = count, [RunSummary(**row) for row in rows]
        return lanes

    def runs(self, wanted: Filter, status: Status | None, limit: int, offset: int) -> list[RunSummary]:
        """Newest first."""
        query = runs.select().where(wanted.of_runs(), runs.c.status == status if status else sa.true())
        query = query.order_by(runs.c.created.desc()).limit(limit).offset(offset)
        with self.database.transaction() as connection:
            return [RunSummary(**row) for row in connection.execute(query).mappings()]

    def backlog(self, wanted: Filter, limit: int) -> tuple[int, list[BacklogCard]]:
        matches = wanted.condition(cards) & cards.c.id.not_in(sa.select(shelved.c.id))
        query = cards.select().where(matches).order_by(cards.c.created.desc()).limit(limit)
        with self.database.transaction() as connection:
            rows = connection.execute(query).mappings().all()
            return _count(connection, cards, matches), [BacklogCard(**row) for row in rows]

    def card(self, card_id: str) -> BacklogCard:
        with self.database.transaction() as connection:
            if row := connection.execute(cards.select().filter_by(id=card_id)).mappings().first():
                return BacklogCard(**row)
        raise NotFound(f'There is no card "{card_id}".')

    def known_tickets(self, project: str) -> set[str]:
        """Those that have had a card or a run."""
        both = (sa.select(table.c.ticket).where(table.c.project == project) for table in (cards, runs))
        with self.database.transaction() as connection:
            return set(connection.scalars(sa.union(*both)))

    def add_cards(self, new: Sequence[BacklogCard], by: str) -> None:
        self.database.upsert(cards, [card.model_dump() for card in new])
        with self.database.transaction() as connection:
            _announce(connection, by)

    def shelve(self, item_id: str, by: str) -> bool:
        """Take a card, a scope or a failed run off the board. Of two that race, only one gets True."""
        with suppress(sa.exc.IntegrityError), self.database.transaction() as connection:
            connection.execute(shelved.insert().values(id=item_id))
            _announce(connection, by)
            return True
        return False

    def restore(self, item_id: str, by: str) -> None:
        with self.database.transaction() as connection:
            if connection.execute(shelved.delete().filter_by(id=item_id)).rowcount:
                _announce(connection, by)

    def shelved_among(self, ids: Collection[str]) -> set[str]:
        with self.database.transaction() as connection:
            return set(connection.scalars(sa.select(shelved.c.id).where(shelved.c.id.in_(ids))))


def _spellings(word: str) -> set[str]:
    return {word} if word.isascii() else {word, word.lower(), word.capitalize(), word.upper()}


def _count(connection: sa.Connection, table: sa.Table, condition: sa.ColumnElement[bool]) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(table).where(condition)) or 0


def _announce(connection: sa.Connection, by: str) -> None:
    append_events(connection, STREAM, [BoardChanged(by=by)], datetime.now(UTC))
