"""1,000 webhook deliveries, half of them repeats, to a `smith serve` that is killed in the middle.

    python -m benchmarks.webhooks [--senders 4] [--concurrency 2]

Each of 500 issues on the GitHub stand-in is labelled once. Whatever gets no answer is sent again. Meanwhile
the server starts runs, and works on them against a scripted model.
"""

import argparse
import http.client
import json
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

import sqlalchemy as sa

from tests.support import shop
from tests.support.gitea import eventually
from tests.support.hosts.github import GitHub
from tests.support.hosts.hooks import SECRETS, webhook
from tests.support.model_server import ModelServer
from tests.support.product import Smith
from tests.support.repos import make_repo
from tests.support.serving import serving
from ticketsmith.hosting.deliveries import Delivery
from ticketsmith.hosting.posts import Person
from ticketsmith.store.database import Database
from ticketsmith.store.tables import inbox, runs

TICKETS = 500


class UncheckedGitHub(GitHub):
    description_files = "none"


def send_all(port, requests, senders, answered, results):
    """In a process of its own, so that the stand-ins take none of its time."""

    def send(request):
        for attempt in range(10_000):
            started, connection = (
                time.perf_counter(),
                http.client.HTTPConnection("127.0.0.1", port, timeout=30),
            )
            try:
                connection.request("POST", "/webhooks/github", request[1], request[0])
                answer = connection.getresponse()
                answer.read()
                if answer.status < 300:
                    with answered.get_lock():
                        answered.value += 1
                    return time.perf_counter() - started, attempt
            except (OSError, http.client.HTTPException):
                pass
            finally:
                connection.close()
            time.sleep(0.5)
        raise TimeoutError

    with ThreadPoolExecutor(senders) as threads:
        results.put(list(threads.map(send, requests)))


def labelled_issues(host):
    for _ in range(TICKETS):
        number = host.create_issue(shop.TASK)
        host.add_label(number, "smith")
        actor = Person(id="owner", name="owner")
        news = Delivery(
            place="owner/shop", ticket=f"#{number}", labels=("smith",), actor=actor, time=host.now()
        )
        yield webhook("github", news, title=shop.TASK)


def read(database, query):
    with database.transaction() as connection:
        return connection.execute(query).all()


def measure(folder, host, model, options):
    model.respond = lambda request: (
        shop.ALL_AT_ONCE if shop.role_of(request) == "developer" else shop.verdict()
    )
    smith = Smith.in_folder(folder, **model.variables, **host.variables, **SECRETS)
    source = {"type": "local", "path": str(make_repo(folder / "shop", shop.FILES))}
    smith.configure(json.dumps({"projects": {"shop": {"source": source, "tickets": host.tickets}}}))
    requests = list(labelled_issues(host)) * 2
    random.Random(1).shuffle(requests)
    processes, flags = multiprocessing.get_context("spawn"), ("--concurrency", options.concurrency)
    answered, results = processes.Value("i", 0), processes.Queue()

    with serving(smith, *flags) as server:
        port = urlsplit(server.url).port
        processes.Process(target=send_all, args=(port, requests, options.senders, answered, results)).start()
        eventually(lambda: answered.value >= TICKETS, 600)
        server.kill()
        killed_at = answered.value
    with serving(smith, *flags, port=port):
        timings, load = results.get(), os.getloadavg()[0]
        database = Database(f"sqlite:///{smith.home}/smith.db")
        while read(database, sa.select(inbox.c.id).where(inbox.c.due.is_not(None)).limit(1)):
            time.sleep(1)

    found = read(database, sa.select(runs.c.ticket, runs.c.status))
    milliseconds = statistics.quantiles([1000 * seconds for seconds, _ in timings], n=100)
    return {
        "deliveries": len(timings),
        "killed_after": killed_at,
        "sent_again": sum(attempts > 0 for _, attempts in timings),
        "tickets_by_number_of_runs": Counter(Counter(run.ticket for run in found).values()),
        "runs_by_status": Counter(run.status for run in found),
        "p50_ms": round(milliseconds[49], 1),
        "p99_ms": round(milliseconds[98], 1),
        "load_average": round(load, 1),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--senders", type=int, default=4)
    parser.add_argument("--concurrency", type=int, default=2)
    with tempfile.TemporaryDirectory() as name, UncheckedGitHub(Path(name)) as host, ModelServer() as model:
        print(json.dumps(measure(Path(name), host, model, parser.parse_args()), indent=2))


if __name__ == "__main__":
    main()
