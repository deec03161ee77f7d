"""`smith carry`, the command in a run's container."""

import asyncio
import os
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

from pydantic import ValidationError

from ticketsmith.cli.logs import log_to_stderr
from ticketsmith.errors import UsageError
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.runners.containers import ORDER_VARIABLE, lifetime
from ticketsmith.pipeline.runners.order import Order
from ticketsmith.store.database import Database
from ticketsmith.store.runs import Claim, RunStore
from ticketsmith.tracing import start_tracing


def carry() -> None:
    """Work on the run that this container was started for."""
    try:
        order = Order.model_validate_json(os.environ.pop(ORDER_VARIABLE))
    except KeyError:
        raise UsageError("Only a run's container uses this. To continue a run, use `smith resume`.") from None
    except ValidationError:
        raise UsageError("This image's Ticketsmith is not the worker's version. Rebuild it.") from None
    signal.alarm(lifetime(order.project.runner))
    with tempfile.TemporaryDirectory(prefix="smith-", ignore_cleanup_errors=True) as home:
        # An image of another version must not upgrade the schema under the workers.
        store = RunStore(Database(order.database_url, migrate=False).patient())
        engine = Engine(order.settings(Path(home), os.environ), store)
        log_to_stderr(engine)
        start_tracing(order.tracing, engine.settings)
        with suppress(KeyboardInterrupt, asyncio.CancelledError):
            asyncio.run(_work(engine, Claim(order.run_id, order.attempt)))


async def _work(engine: Engine, workers: Claim) -> None:
    task = asyncio.current_task()
    assert task
    task.get_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    await engine.work_on(engine.store.inherit(workers))
