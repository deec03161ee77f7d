"""Work that repeats on a thread of its own, where no busy event loop can hold it up."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from ticketsmith.errors import SmithError, Unavailable
from ticketsmith.store.runs import Claim, LostOwnership, RunStore

HEARTBEAT_SECONDS = 1

logger = logging.getLogger(__name__)


@contextmanager
def every(seconds: float, chore: Callable[[], object]) -> Iterator[None]:
    """Do the chore now and then again and again. A failure that repeats is logged once."""
    stopping = threading.Event()

    def repeat() -> None:
        complaint = None
        while not stopping.is_set():
            try:
                chore()
                complaint = None
            except Exception as error:
                if complaint != (complaint := str(error).partition("\n")[0]):
                    logger.warning("%s", complaint, exc_info=not isinstance(error, SmithError))
            stopping.wait(seconds)

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(5)  # One that is waiting for the database is left behind.


@contextmanager
def keep_lease(store: RunStore, claim: Claim, on_loss: Callable[[], object]) -> Iterator[None]:
    """`on_loss` is called, on another thread, once the run has been cancelled or taken over."""
    lost = threading.Event()

    def renew() -> None:
        try:
            with suppress(Unavailable):
                store.renew(claim)
        except LostOwnership:
            if not lost.is_set():
                lost.set()
                on_loss()

    with every(HEARTBEAT_SECONDS, renew):
        yield
