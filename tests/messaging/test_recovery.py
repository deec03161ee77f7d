"""Crashes, races and floods, with no chat service."""

import asyncio
import json
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.serving import HeldEngine
from tests.support.stored import add_run
from ticketsmith import events
from ticketsmith.errors import UsageError
from ticketsmith.messaging.courier import Courier
from ticketsmith.messaging.handling import on_chat
from ticketsmith.messaging.intake import Said, accept
from ticketsmith.messaging.places import Place
from ticketsmith.pipeline.decisions import Decisions
from ticketsmith.pipeline.run_log import own_run
from ticketsmith.store.inbox import Inbox
from ticketsmith.store.outbox import Outbox
from ticketsmith.store.tables import polls

PLACE = Place(service="slack", room="C00LISTED1", is_direct=False)


@pytest.fixture
def engine(pipeline):
    shop = {"source": {"type": "local", "path": str(pipeline.repo)}}
    pipeline.smith.configure(json.dumps({"projects": {"shop": shop}, "slack": {"channels": [PLACE.room]}}))
    return HeldEngine(pipeline.settings, pipeline.store)


def pause(engine, run_id):
    with own_run(engine.store, run_id, engine.settings.masker) as log:
        log.record(events.RunPaused(waiting_for="ci_approval", detail="It touches CI files."))
        return log.state.turned


async def test_a_request_that_is_handled_again_after_a_crash_starts_one_run(engine):
    await accept(engine, "1", Said(place=PLACE, person="U1", text="init shop"))
    item = Inbox(engine.store.database).claim()
    await on_chat(engine, item)
    await on_chat(engine, replace(item, attempts=2))
    (run,) = engine.store.newest(5)
    assert [message.run for message in Outbox(engine.store.database, "slack").behind()] == [run]


def test_a_decision_that_loses_a_race_to_a_later_pause_does_nothing(engine):
    run_id = add_run(engine.store).id
    earlier = pause(engine, run_id) - timedelta(microseconds=1)
    with pytest.raises(UsageError, match="has moved on"):
        Decisions(engine.settings, engine.store, run_id, "ada", earlier).approve()
    assert engine.store.get(run_id).status == "waiting"


async def test_servers_share_one_rate_limit_and_a_pause_goes_before_progress(engine):
    shown, database = [], engine.store.database

    class Slow:
        def pace(self, place, is_edit):
            return "all", 3600

        async def show(self, place, card, posted):
            shown.append(card.heading)
            return "posted"

    async def an_hour_later():
        with database.transaction() as connection:
            connection.execute(polls.delete())
        await asyncio.gather(*(Courier(engine, "slack", Slow()).deliver() for _ in range(3)))

    outbox = Outbox(database, "slack")
    for run_id in ("aaaa", "bbbb"):
        add_run(engine.store, run_id)
        outbox.add(run_id, PLACE.room, "U1", PLACE.model_dump_json(), run_id=run_id, reply=None)
    await an_hour_later()
    assert shown == ["Run aaaa is queued"]
    await an_hour_later()
    with own_run(engine.store, "aaaa", engine.settings.masker) as log:
        log.record(events.RunStarted())
    pause(engine, "bbbb")
    for _ in range(3):
        await an_hour_later()
    outbox.forget_old()
    assert shown[2:] == ["Run bbbb needs approval to push", "Run aaaa is at work: plan"]
    assert (outbox.behind(), len(outbox.runs_in(PLACE.room, 5))) == ([], 2)
