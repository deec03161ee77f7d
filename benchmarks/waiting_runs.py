"""What runs that wait for approval cost `smith serve`, and what one run asks of GitHub.

python -m benchmarks.waiting_runs [--runs 1000]

The server really takes ten runs to their plans. The others are copies of their rows under new ids.
"""

import argparse
import json
import os
import tempfile
from collections import Counter
from pathlib import Path

import psutil

import ticketsmith
from benchmarks.workers import reply
from tests.support import shop
from tests.support.hosts.github import GitHub
from tests.support.model_server import ModelServer, say
from tests.support.pipeline import Pipeline
from tests.support.product import Smith
from tests.support.repos import make_repo
from tests.support.workers import reaches, until
from ticketsmith.store.queue import Queue
from ticketsmith.store.tables import checkpoints, events, runs

REAL = 10


def copy_run(store, run_id, new_id):
    with store.database.transaction() as connection:
        for table, key in ((runs, "id"), (checkpoints, "run_id"), (events, "stream")):
            rows = connection.execute(
                table.select().where(table.c[key] == run_id).order_by(*table.primary_key)
            )
            copies = [{k: v for k, v in row.items() if k != "id"} | {key: new_id} for row in rows.mappings()]
            connection.execute(table.insert(), copies)


def footprint(server, store):
    until(lambda: list(Queue(store.database).living_workers().values()) == [0])
    process = psutil.Process(server.pid)
    return {
        "waiting": len(store.newest(10**6, ["waiting"])),
        "slots_in_use": sum(Queue(store.database).living_workers().values()),
        "percent_of_a_core": process.cpu_percent(10),
        "resident_mb": process.memory_info().rss // 10**6,
        "threads": process.num_threads(),
        "children": len(process.children()),
    }


def measure_waiting(pipeline, model, total):
    store = pipeline.store
    model.respond = lambda _: say(shop.PLAN)
    real = [pipeline.start(headless=False) for _ in range(REAL)]
    with (
        (pipeline.smith.folder / "log").open("w") as log,
        pipeline.smith.start("serve", "--port", 0, stderr=log) as server,
    ):
        try:
            for run_id in real:
                store.hand_to_workers(run_id)
            for run_id in real:
                reaches(store, run_id, "waiting")
            few = footprint(server, store)
            for number in range(total - REAL):
                copy_run(store, real[number % REAL], last := f"{number:08x}")
            many = footprint(server, store)
            shop.cast(model, say(shop.FIX, shop.TEST, shop.FINISH))
            pipeline.decide(store.get(last)).approve()
            store.hand_to_workers(last)
            reaches(store, last, "delivered")
        finally:
            server.terminate()
    return [few, many]


def count_requests(pipeline, model):
    model.respond, folder = reply, pipeline.smith.folder / "github"
    folder.mkdir()
    with GitHub(folder) as github:
        repo = github.create_repo(shop.FILES)
        repo.create_issue(shop.TASK)
        pipeline.smith.variables |= repo.variables
        pipeline.smith.configure(json.dumps({"projects": {"shop": {"source": repo.source}}}))
        github.requests.clear()
        assert pipeline.run("fix #1 in shop", repo=None).status == "delivered"
        return Counter(request.method for request in github.requests if ".git/" not in request.path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    with tempfile.TemporaryDirectory() as name, ModelServer() as scripted:
        source = str(Path(ticketsmith.__file__).parents[1])
        smith = Smith.in_folder(Path(name), **scripted.variables, PYTHONPATH=source)
        driver = Pipeline(smith, make_repo(Path(name, "shop"), shop.FILES))
        figures = {
            "server": measure_waiting(driver, scripted, parser.parse_args().runs),
            "github_requests_of_one_run": count_requests(driver, scripted),
            "load_average": round(os.getloadavg()[0], 1),
        }
    print(json.dumps(figures, indent=2))
