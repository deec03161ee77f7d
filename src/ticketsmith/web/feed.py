"""One reader of the event log, which tells every open stream what is new."""

import asyncio
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from ticketsmith.store.database import Database
from ticketsmith.store.tail import Notice, last_id, notices

POLL_SECONDS = 0.15
BATCH = 1000
GAP_SECONDS = 60
"""Longer than any transaction lives. An id that is missing for this long was rolled back."""
BATCHES_BEHIND = 200

Batch = tuple[Sequence[Notice], int]
"""Notices, and how far the log was settled once they were read."""


class Feed:
    """On PostgreSQL an event can commit after one with a higher id, so skipped ids are asked for again."""

    def __init__(self) -> None:
        self.settled = 0
        """Every event up to this id has been told."""
        self._newest: int | None = None
        self._gaps: dict[int, float] = {}
        self._listeners: set[asyncio.Queue[Batch | None]] = set()

    async def follow(self, database: Database) -> None:
        while True:
            batch = await asyncio.to_thread(self.read, database)
            if batch[0]:
                self._tell(batch)
            self.settled = batch[1]
            await asyncio.sleep(0 if len(batch[0]) == BATCH else POLL_SECONDS)

    def read(self, database: Database) -> Batch:
        newest = max(last_id(database) - BATCH // 2, 0) if self._newest is None else self._newest
        new, now = notices(database, newest, BATCH, also=self._gaps), time.monotonic()
        for notice in new:
            self._gaps.pop(notice.id, None)
            self._gaps |= dict.fromkeys(range(max(newest + 1, notice.id - BATCH), notice.id), now)
            newest = max(newest, notice.id)
        self._gaps = {gap: since for gap, since in self._gaps.items() if now - since < GAP_SECONDS}
        self._newest = newest
        return new, min(self._gaps, default=newest + 1) - 1

    @contextmanager
    def listening(self) -> Iterator["asyncio.Queue[Batch | None]"]:
        """None says that the listener fell too far behind, and must catch up from the log."""
        queue: asyncio.Queue[Batch | None] = asyncio.Queue()
        self._listeners.add(queue)
        try:
            yield queue
        finally:
            self._listeners.discard(queue)

    def _tell(self, batch: Batch) -> None:
        for queue in list(self._listeners):
            if queue.qsize() < BATCHES_BEHIND:
                queue.put_nowait(batch)
            else:
                queue.put_nowait(None)
                self._listeners.discard(queue)
