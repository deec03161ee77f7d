"""Runs that exist only in the store."""

from datetime import UTC, datetime

import pytest

from ticketsmith.events import RunRequested
from ticketsmith.pipeline.state import RunState
from ticketsmith.records.charges import Budget
from ticketsmith.records.runs import RunRequest
from ticketsmith.store.database import Database
from ticketsmith.store.runs import RunStore


@pytest.fixture
def url(database_url, tmp_path):
    return database_url or f"sqlite:///{tmp_path}/smith.db"


@pytest.fixture
def store(url):
    return RunStore(Database(url))


def add_run(store, run_id="aaaa1111", subject=None):
    budget = Budget(usd=1, tokens=1, calls=1)
    first = RunRequested(
        request=RunRequest(task="t"), project=None, pipeline="p", steps=("plan",), budget=budget
    )
    summary = RunState.begin(run_id, first, datetime.now(UTC)).summary()
    store.create(summary, [first], subject)
    return summary


def set_status(store, claim, status):
    store.append(claim, [], store.get(claim.run_id).model_copy(update={"status": status}))
