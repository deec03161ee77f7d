"""Takes runs from the DBOS queue. Each is one workflow, on a thread and an event loop of its own."""

import asyncio
import logging
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from dbos import DBOS, DBOSPortableJSONSerializer

from ticketsmith.errors import SmithError
from ticketsmith.pipeline.chores import every
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.runners.orphans import remove_orphans
from ticketsmith.pipeline.workers.dispatch import QUEUE, Dispatcher
from ticketsmith.pipeline.workers.workspaces import remove_old_workspaces
from ticketsmith.store.database import IDLE_TRANSACTION_SECONDS
from ticketsmith.store.queue import Offer, Queue
from ticketsmith.store.runs import RunIsBusy

# DBOS would otherwise hash the workflow's source, and an upgrade would strand the runs in its queue.
WORKFLOW_VERSION = "1"
HAND_BACK_SECONDS = 20

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.queue = engine, Queue(engine.store.database)
        # A process that shared another's id would take that one's live work for its own lost work.
        self.id = uuid.uuid4().hex
        self._interrupts: dict[Offer, Callable[[], object]] = {}
        self._change = threading.Condition()
        self._stopping = False

    def take(self, offer: Offer) -> None:
        try:
            with suppress(RunIsBusy, asyncio.CancelledError):
                asyncio.run(self._carry(offer))
        except Exception as error:
            unexpected = not isinstance(error, SmithError)
            logger.error("Run %s: %s", offer.run_id, error, exc_info=unexpected, extra={"run": offer.run_id})

    def beat(self) -> None:
        self.queue.beat(self.id, len(self._interrupts))
        if not self.engine.store.database.is_current():
            logger.error("A newer Ticketsmith has upgraded the database, so this worker is stopping.")
            signal.raise_signal(signal.SIGTERM)

    def hand_back(self) -> None:
        with self._change:
            self._stopping = True
            for interrupt in self._interrupts.values():
                interrupt()
            self._change.wait_for(lambda: not self._interrupts, HAND_BACK_SECONDS)

    def leave(self) -> None:
        with suppress(SmithError):
            self.queue.beat(self.id, 0, leaving=True)

    async def _carry(self, offer: Offer) -> None:
        task = asyncio.current_task()
        assert task
        with self._change:
            if self._stopping:
                return self.queue.withdraw(offer)
            self._interrupts[offer] = partial(task.get_loop().call_soon_threadsafe, task.cancel)
        try:
            await self.engine.carry(self.engine.store.claim(offer.run_id, offer.attempt, for_workers=True))
        finally:
            with self._change:
                self._interrupts.pop(offer, None)
                self._change.notify_all()


_working: list[Worker] = []
"""DBOS is one to a process, and hands a workflow nothing but JSON, so this is how it finds its worker."""


@DBOS.workflow(name="carry_run")
def _carry_run(run_id: str, attempt: int) -> None:
    _working[0].take(Offer(run_id, attempt))


@contextmanager
def working(engine: Engine, concurrency: int | None = None) -> Iterator[None]:
    """Work on queued runs in the background, and hand them back on leaving. `concurrency` is `per_worker`."""
    worker = Worker(engine)
    dispatcher = Dispatcher(engine, _carry_run, concurrency)
    with ExitStack() as stack:
        _working.append(worker)
        stack.callback(_working.clear)
        worker.beat()  # Known before it takes anything, so that its death is noticed.
        stack.callback(worker.leave)
        stack.enter_context(every(2, worker.beat))
        stack.enter_context(_dbos(worker))
        stack.callback(worker.hand_back)
        dispatcher.set_limits()
        for seconds, chore in (
            (0.5, dispatcher.dispatch),
            (10, dispatcher.repeat_lost_offers),
            (3600, dispatcher.forget_old_offers),
            (30, lambda: remove_orphans(engine.settings, engine.store)),
            (300, lambda: remove_old_workspaces(engine.settings, engine.store)),
        ):
            stack.enter_context(every(seconds, chore))
        yield


@contextmanager
def _dbos(worker: Worker) -> Iterator[None]:
    url = worker.engine.store.database.engine.url
    DBOS(
        config={
            "name": "ticketsmith",
            "system_database_url": url.render_as_string(hide_password=False),
            "sys_db_idle_transaction_timeout_sec": IDLE_TRANSACTION_SECONDS,
            "application_version": WORKFLOW_VERSION,
            "executor_id": worker.id,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "CRITICAL",
            "use_listen_notify": False,
            # Shutting down waits for one such interval.
            "notification_listener_polling_interval_sec": 0.5,
        }
    )
    try:
        DBOS.listen_queues([QUEUE])
        DBOS.launch()
        yield
    finally:
        DBOS.destroy()
