from datetime import UTC, datetime, timedelta

import pytest

from tests.support.stored import add_run, set_status
from tests.support.workers import let_leases_lapse
from ticketsmith.records.runs import Status
from ticketsmith.store.queue import Offer, Queue
from ticketsmith.store.runs import LostOwnership, RunIsBusy
from ticketsmith.store.tables import runs


def due(store, offered=False):
    return Queue(store.database).due(offered=offered)


def age(store, minutes):
    with store.database.transaction() as connection:
        connection.execute(runs.update().values(updated=datetime.now(UTC) - timedelta(minutes=minutes)))


def test_a_queued_run_that_nobody_handed_on_is_not_lost(store):
    run = add_run(store)
    assert due(store) == []
    age(store, 1)
    assert due(store) == [Offer(run.id, 0)]


@pytest.mark.parametrize("status", [Status.RUNNING, Status.WAITING])
def test_a_run_that_stopped_in_the_foreground_is_no_worker_s(store, status):
    run = add_run(store)
    store.hand_to_workers(run.id)
    set_status(store, store.claim(run.id, for_workers=False), status)
    store.hand_to_workers(run.id)
    let_leases_lapse(store)
    age(store, 60)
    assert due(store) == []


def test_an_offer_is_good_for_one_claim_and_comes_again_when_the_lease_lapses(store):
    run, queue = add_run(store), Queue(store.database)
    store.hand_to_workers(run.id)
    (offer,) = due(store)
    queue.mark_offered(offer)
    assert (due(store), due(store, offered=True)) == ([], [offer])
    claim = store.claim(run.id, offer.attempt, for_workers=True)
    set_status(store, claim, Status.RUNNING)
    assert due(store) == due(store, offered=True) == []
    let_leases_lapse(store)
    with pytest.raises(RunIsBusy):
        store.claim(run.id, offer.attempt)
    assert due(store) == [Offer(run.id, claim.attempt)]
    queue.withdraw(offer)
    store.renew(claim)
    assert due(store) == []


def test_a_waiting_run_can_be_answered_at_once_and_is_then_no_longer_the_workers(store):
    run = add_run(store)
    set_status(store, store.claim(run.id, for_workers=True), Status.WAITING)
    deciding = store.claim(run.id)
    set_status(store, deciding, Status.QUEUED)
    store.release(deciding)
    assert due(store) == []


def test_a_container_that_starts_twice_gets_the_run_once(store):
    run = add_run(store)
    workers = store.claim(run.id, for_workers=True)
    containers = store.inherit(workers)
    with pytest.raises(RunIsBusy):
        store.inherit(workers)
    with pytest.raises(LostOwnership):
        store.renew(workers)
    assert containers.for_workers
    assert store.standing(workers).attempt == containers.attempt
    store.claim(run.id, force=True)
    assert store.standing(workers) is None
