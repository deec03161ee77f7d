"""`smith worker`."""

import asyncio
import signal
from typing import Annotated

import typer

from ticketsmith import events
from ticketsmith.cli.options import current_settings, stderr
from ticketsmith.cli.stored_runs import open_store
from ticketsmith.pipeline.engine import Engine, launch
from ticketsmith.pipeline.state import RunState


def worker(concurrency: Annotated[int, typer.Option(min=1, help="Runs to work on at once.")] = 2) -> None:
    """Take runs that were started with --queue, until stopped."""
    asyncio.run(_serve(Engine(current_settings(), open_store(), report), concurrency))


async def _serve(engine: Engine, concurrency: int) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    with launch(engine, concurrency=concurrency):
        stderr.print("Waiting for runs.")
        await stopping.wait()


def report(event: events.Event, state: RunState) -> None:
    if isinstance(event, events.RunStarted | events.RunPaused | events.RunEnded):
        stderr.print(f"Run {state.id}: {state.status}")
