"""Runs that an earlier version left behind, through a backup and an upgrade.

schema_0005.jsonl holds the rows of a run that waits for approval, and of one whose worker was killed after
its first edit. Never record it again: if this test fails, a change has stranded people's stored runs.
"""

import json
import subprocess
from datetime import datetime
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.model_server import say
from tests.support.programs import require
from tests.support.repos import git
from tests.support.shop import FINISH, FIX, TEST, cast, requests_of
from tests.support.workers import let_leases_lapse, reaches
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.workers.worker import working
from ticketsmith.store.database import upgrade


def write_old_database(url, repo):
    text = Path(__file__).with_name("schema_0005.jsonl").read_text()
    text = text.replace("<repo>", str(repo)).replace("<commit>", git(repo, "rev-parse", "HEAD"))
    engine, schema = sa.create_engine(url.replace("postgresql:", "postgresql+psycopg:")), sa.MetaData()
    readers = {datetime: datetime.fromisoformat, bytes: str.encode}
    with engine.begin() as connection:
        upgrade(connection, "0005")
        schema.reflect(connection)
        for row in map(json.loads, text.splitlines()):
            table = schema.tables[row.pop("table")]
            typed = {k: readers.get(table.c[k].type.python_type, lambda v: v)(v) for k, v in row.items()}
            connection.execute(table.insert(), typed)
    engine.dispose()


def restored_postgresql(request, repo, folder):
    postgres = request.getfixturevalue("postgres")
    old, new, file = postgres.new_database(), postgres.new_database(), folder / "smith.dump"
    write_old_database(old, repo)
    subprocess.run([postgres.programs / "pg_dump", "--format=custom", "--file", file, old], check=True)
    subprocess.run([postgres.programs / "pg_restore", "--no-owner", "--dbname", new, file], check=True)
    return new


def restored_sqlite(request, repo, folder):
    write_old_database(f"sqlite:///{folder}/old.db", repo)
    subprocess.run([require("sqlite3"), "old.db", "VACUUM INTO 'backup.db'"], cwd=folder, check=True)
    return f"sqlite:///{folder}/backup.db"


@pytest.mark.parametrize("restored", [restored_postgresql, restored_sqlite])
def test_runs_in_flight_and_waiting_survive_a_restore_and_an_upgrade(
    restored, request, pipeline, smith, model
):
    smith.variables["SMITH_DATABASE_URL"] = restored(request, pipeline.repo, smith.folder)
    cast(model, say(TEST, FINISH), say(FIX, TEST, FINISH))
    engine = Engine(pipeline.settings, pipeline.store)
    in_flight, waiting = engine.store.newest(2)
    assert (in_flight.status, waiting.status) == ("running", "waiting")
    let_leases_lapse(engine.store)
    with working(engine):
        branch = reaches(engine.store, in_flight.id, "delivered").branch
        pipeline.decide(waiting).approve()
        engine.enqueue(waiting.id)
        reaches(engine.store, waiting.id, "delivered")
    assert "sum(prices)" in git(pipeline.repo, "show", f"{branch}:cart.py")
    assert len(requests_of(model, "developer")) == 2
