"""Scripted runs on workers that are killed at random, with a real Gitea and a PostgreSQL that crashes once.

python -m benchmarks.workers [--runs 200] [--workers 4]

Needs Linux, gitea and PostgreSQL. Exits with 1 unless each ticket ends with one pull request and one comment.
"""

import argparse
import asyncio
import json
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from pathlib import Path

import psutil
import sqlalchemy as sa

import ticketsmith
from tests.support import shop
from tests.support.gitea import Gitea
from tests.support.model_server import ModelServer, say
from tests.support.postgres import Postgres
from tests.support.product import Smith
from tests.support.programs import require
from ticketsmith.config.loading import load_settings
from ticketsmith.events import RunStarted
from ticketsmith.pipeline.starting import start_run
from ticketsmith.records.runs import RunRequest
from ticketsmith.store.database import Database
from ticketsmith.store.event_log import read_events
from ticketsmith.store.runs import UNDER_WAY, RunStore
from ticketsmith.store.tables import runs

TICKETS_PER_REPOSITORY = 20
CALLS_PER_RUN = 3


def reply(request):
    if shop.role_of(request) != "developer":
        return shop.verdict()
    has_planned = any(message["role"] == "assistant" for message in request["messages"])
    return say(shop.TEST, shop.FINISH) if has_planned else say(shop.PLAN, shop.FIX)


def cpu_seconds(process):
    """With those of its children, living or not."""
    total = 0
    for each in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(each.cpu_times()[:4])
    return total


class Fleet:
    """Each worker has its own host name and an empty home, so only its lease tells that it has died."""

    def __init__(self, smith, size):
        self.smith, self.living = smith, {}
        self.started = self.killed = self.cpu = self.peak = 0
        for _ in range(size):
            self.add()

    def add(self):
        self.started += 1
        name = f"worker{self.started}"
        own = {
            "SMITH_HOME": str(self.smith.folder / name),
            "SMITH_CONFIG": str(self.smith.home / "smith.yml"),
        }
        apart = ["unshare", "--map-root-user", "--uts", "sh", "-c", f'hostname {name} && exec "$@"', "-"]
        with (self.smith.folder / f"{name}.log").open("w") as log:
            self.living[name] = psutil.Popen(
                [*apart, sys.executable, "-m", "ticketsmith", "worker"],
                env=self.smith.variables | own,
                cwd=self.smith.folder,
                stdin=subprocess.DEVNULL,
                stderr=log,
            )

    def watch(self):
        """A worker that starts while the database is down exits, and is started again as by systemd."""
        for name, process in list(self.living.items()):
            if process.poll() is None:
                self.peak = max(self.peak, process.memory_info().rss)
                continue
            said = (self.smith.folder / f"{name}.log").read_text()
            print(f"{name} exited: {said}", file=sys.stderr)
            del self.living[name]
            assert "Waiting for runs" not in said
            self.add()

    def kill(self, name):
        process = self.living.pop(name)
        self.cpu, self.killed = self.cpu + cpu_seconds(process), self.killed + 1
        process.send_signal(signal.SIGKILL)
        process.wait()

    def close(self):
        for name in list(self.living):
            self.kill(name)


async def queue_runs(smith, store, tickets):
    settings = load_settings(smith.variables)
    for repo, number in tickets:
        request = RunRequest(task=f"fix #{number} in {repo.name}", headless=True)
        store.hand_to_workers(await start_run(settings, store, request, check_models=False))


def scalars(store, query):
    with store.database.transaction() as connection:
        return list(connection.scalars(sa.text(query) if isinstance(query, str) else query))


def wreak_havoc(fleet, postgres, store, total):
    """Until every run has stopped. Gives the runs cut short, with the time, and PostgreSQL's CPU seconds."""
    chance, cut_short, has_crashed, database_cpu = random.Random(1), [], False, 0
    kills = sorted(chance.sample(range(1, total), max(total // 10, 2)))
    while (done := total - len(store.newest(total, UNDER_WAY))) < total:
        fleet.watch()
        if kills and done >= kills[0]:
            kills.pop(0)
            time.sleep(chance.uniform(0, 3))
            fleet.kill(name := chance.choice(sorted(fleet.living)))
            theirs = sa.select(runs.c.id).where(
                runs.c.owner.startswith(f"{name}/"), runs.c.status.in_(UNDER_WAY)
            )
            cut_short += [(run_id, datetime.now(UTC)) for run_id in scalars(store, theirs)]
            fleet.add()
            print(f"{done} done; killed {name}", file=sys.stderr)
        if done >= total // 2 and not has_crashed:
            has_crashed, database_cpu = True, cpu_seconds(postmaster(postgres))
            postgres.stop()
            time.sleep(10)
            postgres.start()
            print(f"{done} done; PostgreSQL was down for 10 s", file=sys.stderr)
        time.sleep(1)
    return cut_short, database_cpu + cpu_seconds(postmaster(postgres))


def postmaster(postgres):
    return psutil.Process(int((postgres.home / "data/postmaster.pid").read_text().split()[0]))


def seconds_to_move(store, run_id, killed):
    starts = (
        entry.at for entry in read_events(store.database, run_id) if isinstance(entry.event, RunStarted)
    )
    return (next(at for at in starts if at > killed) - killed).total_seconds()


def count_results(store, tickets):
    pulls = Counter(
        (repo.name, pull["head"]["ref"])
        for repo in {repo for repo, _ in tickets}
        for pull in repo.api("GET", "/pulls?state=all&limit=50")
    )
    return {
        "statuses": dict(Counter(run.status.value for run in store.newest(len(tickets)))),
        "pull_requests": pulls.total(),
        "tickets_with_one_pull_request": sum(pulls[repo.name, f"smith/{n}"] == 1 for repo, n in tickets),
        "tickets_with_one_comment": sum(len(repo.comments(number)) == 1 for repo, number in tickets),
    }


def measure(stack, total, size):
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    postgres, model = stack.enter_context(Postgres(durable=True)), stack.enter_context(ModelServer())
    model.respond, gitea = reply, Gitea(require("gitea"))
    stack.callback(gitea.stop)
    gitea.start()
    repos = [gitea.create_repo(shop.FILES) for _ in range(max(total // TICKETS_PER_REPOSITORY, 2))]
    tickets = [(repo, repo.create_issue(shop.TASK)) for repo in (repos * total)[:total]]
    shared = {
        "SMITH_DATABASE_URL": postgres.new_database(),
        "PYTHONPATH": str(Path(ticketsmith.__file__).parents[1]),
    }
    smith = Smith.in_folder(folder, **model.variables, **repos[0].variables, **shared)
    smith.configure(json.dumps({"projects": {repo.name: {"source": repo.source} for repo in repos}}))
    store = RunStore(Database(shared["SMITH_DATABASE_URL"]))
    asyncio.run(queue_runs(smith, store, tickets))

    (log_start,), started = scalars(store, "SELECT pg_current_wal_lsn()"), time.monotonic()
    fleet = Fleet(smith, size)
    stack.callback(fleet.close)
    cut_short, database_cpu = wreak_havoc(fleet, postgres, store, total)
    seconds, kills = time.monotonic() - started, fleet.killed
    fleet.close()
    for run in store.newest(total):
        if run.status != "delivered":
            print(run.id, run.status, run.detail, file=sys.stderr)

    def per_run(query):
        return round(float(scalars(store, query)[0]) / total)

    moves = sorted(round(seconds_to_move(store, *each), 1) for each in cut_short) or [0]
    return {
        **count_results(store, tickets),
        "workers_killed": kills,
        "runs_cut_short": len(cut_short),
        "seconds_to_move": {"median": statistics.median(moves), "longest": moves[-1]},
        "model_calls_repeated": len(model.requests) - CALLS_PER_RUN * total,
        "seconds": round(seconds),
        "worker_peak_mb": fleet.peak // 10**6,
        "per_run": {
            "worker_cpu_seconds": round(fleet.cpu / total, 2),
            "database_cpu_seconds": round(database_cpu / total, 2),
            "events": per_run("SELECT count(*) FROM events"),
            "event_bytes": per_run("SELECT pg_total_relation_size('events')"),
            "wal_bytes": per_run(f"SELECT pg_current_wal_lsn() - '{log_start}'"),
        },
        "postgresql": scalars(store, "SHOW server_version")[0],
        "cores": os.cpu_count(),
        "load_average": round(os.getloadavg()[2], 1),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    parser.add_argument("--workers", type=int, default=4)
    options = parser.parse_args()
    with ExitStack() as everything:
        figures = measure(everything, options.runs, options.workers)
    print(json.dumps(figures, indent=2))
    counts = [figures[name] for name in figures if "pull_request" in name or "comment" in name]
    sys.exit({*counts, figures["statuses"].get("delivered")} != {options.runs})
