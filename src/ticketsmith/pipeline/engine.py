"""Runs as DBOS workflows. One workflow carries a run until it ends or has to wait."""

import asyncio
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from dbos import DBOS, DBOSPortableJSONSerializer, SetWorkflowID

from ticketsmith.config.settings import Settings
from ticketsmith.errors import Unavailable
from ticketsmith.events import RunPaused
from ticketsmith.models.roster import open_roster
from ticketsmith.pipeline.driver import Driver
from ticketsmith.pipeline.premises import discard_premises
from ticketsmith.pipeline.reports import write_reports
from ticketsmith.pipeline.run_log import Listener, RunLog, own_run
from ticketsmith.pipeline.supplies import OpenRoster, Supplies
from ticketsmith.records.runs import RunSummary, Status
from ticketsmith.store.runs import LostOwnership, RunStore

QUEUE = "runs"
HEARTBEAT_SECONDS = 1
# DBOS would otherwise hash the workflow's source, and an upgrade would strand the runs in its queue.
WORKFLOW_VERSION = "1"


@dataclass
class Engine:
    settings: Settings
    store: RunStore
    listener: Listener | None = None
    open_roster: OpenRoster = open_roster

    async def drive(self, run_id: str) -> RunSummary:
        """Carry the run in this process until it ends or waits. Cancelling leaves it ready to resume."""
        with SetWorkflowID(_workflow_id(run_id)):
            await _drive_run(run_id)
        return self.store.get(run_id)

    def enqueue(self, run_id: str) -> None:
        """Leave the run to whichever worker is free."""
        with SetWorkflowID(_workflow_id(run_id)):
            DBOS.enqueue_workflow(QUEUE, _drive_run, run_id)

    async def _carry(self, run_id: str) -> None:
        with own_run(self.store, run_id, self.settings.masker, self.listener) as log:
            work = asyncio.ensure_future(self._take_steps(log))
            heartbeat = asyncio.create_task(_keep_lease(log))
            try:
                await asyncio.wait([work, heartbeat], return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in (work, heartbeat):
                    task.cancel()
                await asyncio.wait([work, heartbeat])
                self._leave(log)
            with suppress(LostOwnership, asyncio.CancelledError):
                work.result()

    async def _take_steps(self, log: RunLog) -> None:
        async with Supplies(log, self.settings, self.open_roster) as supplies:
            driver = Driver(log, supplies, self.settings)
            step = await DBOS.run_step_async({"name": "begin"}, driver.begin)
            while step:
                step = await DBOS.run_step_async({"name": step}, driver.advance)

    def _leave(self, log: RunLog) -> None:
        if log.state.status is Status.RUNNING:
            with suppress(LostOwnership):
                log.record(RunPaused(waiting_for="resume", detail="The run was interrupted."))
                write_reports(log.state, self.settings.home)
        if self.store.get(log.state.id).status.has_ended:
            discard_premises(self.settings.home, log.state.id)


_launched: list[Engine] = []
"""DBOS is one to a process, and hands a workflow nothing but JSON, so this is how it finds its engine."""


@DBOS.workflow(name="drive_run")
async def _drive_run(run_id: str) -> None:
    await _launched[0]._carry(run_id)


@contextmanager
def launch(engine: Engine, *, concurrency: int = 0) -> Iterator[Engine]:
    """Start DBOS. With a `concurrency`, this process also takes that many runs at a time from the queue."""
    DBOS(
        config={
            "name": "ticketsmith",
            "system_database_url": engine.store.database.engine.url.render_as_string(hide_password=False),
            "application_version": WORKFLOW_VERSION,
            # A process that shared another's id would take that one's live work for its own lost work.
            "executor_id": uuid.uuid4().hex,
            "serializer": DBOSPortableJSONSerializer(),
            "log_level": "CRITICAL",
            # Shutting down waits for one such interval.
            "notification_listener_polling_interval_sec": 0.5 if concurrency else 0.05,
        }
    )
    _launched.append(engine)
    try:
        DBOS.listen_queues([QUEUE] if concurrency else [])
        DBOS.launch()
        if concurrency:
            DBOS.register_queue(QUEUE, worker_concurrency=concurrency)
        yield engine
    finally:
        DBOS.destroy()
        _launched.clear()


async def _keep_lease(log: RunLog) -> None:
    """Returns when the run has been cancelled or taken over."""
    with suppress(LostOwnership):
        while True:
            await asyncio.sleep(HEARTBEAT_SECONDS)
            with suppress(Unavailable):
                log.confirm_ownership()


def _workflow_id(run_id: str) -> str:
    return f"{run_id}-{uuid.uuid4().hex[:8]}"
