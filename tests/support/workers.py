"""`smith worker` processes that share nothing but the database."""

import json
import os
import signal
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from tests.support.product import Smith
from ticketsmith.store.event_log import read_events
from ticketsmith.store.tables import runs, workers


def until(probe, seconds=120):
    """The first true result."""
    deadline = time.monotonic() + seconds
    while not (result := probe()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.1)
    return result


def reaches(store, run_id, status):
    """The run, once it has this status. Fails at once if it ends in another."""
    run = until(lambda: ((run := store.get(run_id)).status == status or run.status.has_ended) and run)
    assert run.status == status, run.detail
    return run


def count_events(store, run_id, kind):
    return sum(isinstance(entry.event, kind) for entry in read_events(store.database, run_id))


def let_leases_lapse(store):
    """Saves waiting half a minute. Whoever is alive renews theirs."""
    with store.database.transaction() as connection:
        for table in (runs, workers):
            connection.execute(table.update().values(lease_until=datetime.now(UTC) - timedelta(seconds=1)))


class Worker:
    def __init__(self, smith, name, *arguments):
        self.home, self._log = smith.folder / name, smith.folder / f"{name}.log"
        own = {"SMITH_HOME": str(self.home), "SMITH_LOG_FORMAT": "json"}
        if (smith.home / "smith.yml").exists():
            own["SMITH_CONFIG"] = str(smith.home / "smith.yml")
        with self._log.open("w") as log:
            self.process = Smith(smith.folder, smith.variables | own).start(
                "worker", *arguments, stdout=log, stderr=log, start_new_session=True
            )

    def lines(self):
        return [json.loads(line) for line in self._log.read_text().split("\n")[:-1]]

    def said(self, words):
        return next((line for line in self.lines() if words in line["message"]), None)

    def terminate(self):
        self.process.terminate()
        return self.process.wait(90)

    def kill(self):
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()


@contextmanager
def worker(smith, name, *arguments):
    started = Worker(smith, name, *arguments)
    try:
        yield started
    except BaseException:
        print(started._log.read_text())
        raise
    finally:
        if started.process.poll() is None:
            started.kill()
