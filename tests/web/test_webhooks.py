from datetime import UTC, datetime

import pytest

from tests.support.hosts.hooks import webhook
from tests.support.serving import Desk
from ticketsmith.config.hosting import SERVICES
from ticketsmith.hosting.deliveries import Delivery
from ticketsmith.hosting.posts import Person
from ticketsmith.hosting.webhooks import MAX_WEBHOOK_BYTES, secret_variable


@pytest.mark.parametrize("service", SERVICES)
def test_a_delivery_is_stored_once_before_the_answer_and_only_with_the_secret(service, pipeline):
    tickets = {"type": "gitea", "url": "http://127.0.0.1/owner/shop"}
    desk = Desk(pipeline, tickets, tickets, {})
    ticket = "SHOP-1" if service == "jira" else "#1"
    about = {
        "place": "owner/shop",
        "ticket": ticket,
        "actor": Person(id="1", name="ada"),
        "time": datetime.now(UTC),
    }
    labelled = webhook(service, Delivery(labels=("smith",), **about))
    requests = [
        webhook(service, Delivery(labels=("smith",), **about), secret="a guess"),
        ({}, b""),
        (labelled[0], b" " * (MAX_WEBHOOK_BYTES + 1)),
        webhook(service, Delivery(text="Only talk", **about)),
        labelled,
        labelled,
    ]

    assert [answer.status_code for answer in desk.post(*requests, service=service)] == [
        401,
        401,
        413,
        200,
        202,
        200,
    ]
    assert (bool(desk.inbox.claim()), desk.inbox.claim()) == (True, None)
    assert desk.post(labelled, service="elsewhere")[0].status_code == 404
    del pipeline.smith.variables[secret_variable(service)]
    desk.configure()
    assert desk.post(labelled, service=service)[0].status_code == 401
