"""Pages and live updates with 10,000 runs and a million events: python -m benchmarks.board [RUNS]

A real `smith serve` on SQLite, asked over loopback by one client at a time. All runs lie in the last 30 days,
which is the worst case for the board's totals and the costs page. The server's processor time is given too,
since other work on the machine does not count in it.
"""

import asyncio
import os
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx2
import psutil

from tests.support.history import add_run, add_scope, patch_adding
from tests.support.product import Smith
from tests.support.serving import serving
from ticketsmith.events import Warned
from ticketsmith.records.accounts import User
from ticketsmith.store.accounts import Accounts
from ticketsmith.store.database import Database
from ticketsmith.store.runs import RunStore

ORIGINALS, SCOPES, TRIES, STREAMS, EVENTS_TIMED = 100, 200, 40, 100, 20
STOPS = ("plan_approval", "verify", "failed", "implement", *["merged"] * 96)
WORDS = "The total is summed over every line of the basket, after any coupon."
# What makes a copy of a run another run, by table.
RENAMED = {
    "runs": {"id": "id || :n", "ticket": "ticket || :n"},
    "checkpoints": {"run_id": "run_id || :n"},
    "events": {"stream": "stream || :n", "id": "NULL"},
    "ledger": {"stream": "stream || :n", "ticket": "ticket || :n"},
    "pulls": {"run_id": "run_id || :n", "url": "url || :n"},
}


def fill(store: RunStore, file: Path, runs: int) -> tuple[str, str]:
    now, patch = datetime.now(UTC), patch_adding("cart.py", "\n+".join([WORDS] * 200))
    ids = [
        add_run(
            store,
            f"{WORDS} {n}",
            stop,
            at=now - timedelta(days=n % 29),
            number=n,
            words=WORDS,
            turns=24,
            patch=patch,
        )
        for n, stop in enumerate(STOPS)
    ]
    with closing(sqlite3.connect(file)) as connection, connection:
        for table, renamed in RENAMED.items():
            connection.execute(f"CREATE TEMP TABLE first_{table} AS SELECT * FROM {table}")
            names = [column[1] for column in connection.execute(f"PRAGMA table_info({table})")]
            copy = (
                f"INSERT INTO {table} SELECT {', '.join(renamed.get(n, n) for n in names)} FROM first_{table}"
            )
            connection.executemany(copy, [{"n": f"x{n:04}"} for n in range(1, runs // ORIGINALS)])
        counts = [
            connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0] for name in ("runs", "events")
        ]
    print("{:,} runs, {:,} events".format(*counts))
    drafts = [(WORDS, WORDS, (WORDS,))]
    return ids[-1], [add_scope(store.database, WORDS, WORDS, WORDS, drafts) for _ in range(SCOPES)][-1]


def time_pages(client: httpx2.Client, server: psutil.Process, paths: list[str]) -> None:
    print(f"{'ms':<28}{'first':>7}{'p50':>7}{'p95':>7}{'CPU':>7}")
    for path in paths:
        times, used = [], 0.0
        for number in range(1 + TRIES):
            used = sum(server.cpu_times()[:2]) if number == 1 else used
            start = time.perf_counter()
            client.get(path).raise_for_status()
            times.append(1000 * (time.perf_counter() - start))
        cpu = 1000 * (sum(server.cpu_times()[:2]) - used) / TRIES
        cuts = statistics.quantiles(times[1:], n=20)
        print(f"{path:<28}{times[0]:>7.0f}{cuts[9]:>7.0f}{cuts[18]:>7.0f}{cpu:>7.0f}", flush=True)


async def time_streams(options: dict, store: RunStore, run_id: str) -> None:
    """From just before another process stores an event until the last of the streams has it."""
    heard: asyncio.Queue[None] = asyncio.Queue()

    async def listen(client: httpx2.AsyncClient) -> None:
        async with client.stream("GET", "/api/events") as answer:
            async for line in answer.aiter_lines():
                if line.startswith("retry") or "Warned" in line:
                    heard.put_nowait(None)

    async def all_have_heard() -> None:
        for _ in range(STREAMS):
            await heard.get()

    async with httpx2.AsyncClient(limits=httpx2.Limits(max_connections=None), **options) as client:
        listeners, waits = [asyncio.create_task(listen(client)) for _ in range(STREAMS)], []
        await all_have_heard()
        for number in range(EVENTS_TIMED):
            await asyncio.sleep(0.013 * number)  # So that events fall all over the server's polling interval.
            start = time.perf_counter()
            store.remark(run_id, Warned(text="now"))
            await all_have_heard()
            waits.append(1000 * (time.perf_counter() - start))
        for listener in listeners:
            listener.cancel()
        await asyncio.wait(listeners)
    print(f"{STREAMS} streams: median {statistics.median(waits):.0f} ms, worst {max(waits):.0f} ms")


def main(runs: int = 10_000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        smith = Smith.in_folder(Path(folder))
        smith.configure(f"projects: {{shop: {{source: {{type: local, path: {folder}}}}}}}")
        store = RunStore(Database(f"sqlite:///{smith.home}/smith.db"))
        run, scope = fill(store, smith.home / "smith.db", runs)
        Accounts(store.database).add(User(name="admin", role="admin"), "")
        headers = {"Authorization": f"Bearer {Accounts(store.database).grant('admin', 'token')}"}
        paths = ["/", "/?q=basket+42", "/runs", "/runs?q=nothing", f"/runs/{run}", "/api/runs", "/scopes"]
        paths += [f"/scopes/{scope}", *(f"/costs?by={by}" for by in ("model", "day", "ticket", "scope"))]
        with serving(smith, "--concurrency", 0) as server:
            options = {"base_url": server.url, "headers": headers, "trust_env": False, "timeout": 120}
            with httpx2.Client(**options) as client:
                time_pages(
                    client, psutil.Process(server.pid), [*paths, "/knowledge", "/learning", "/settings"]
                )
            asyncio.run(time_streams(options, store, run))
    print(f"{os.cpu_count()} cores, load average {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
