"""`smith serve`: as a process of its own, or piece by piece inside the test's, which is quicker."""

import asyncio
import json
import re
import sys
import uuid
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import httpx2

from tests.support.gitea import eventually
from tests.support.hosts.hooks import SECRETS, webhook
from ticketsmith.config.hosting import service_named
from ticketsmith.hosting.references import tracker_of
from ticketsmith.hosting.services import open_tracker
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.state import load_state
from ticketsmith.pipeline.triggers.dispatch import ask_for_look, handle
from ticketsmith.pipeline.triggers.polling import poll
from ticketsmith.store.inbox import Inbox
from ticketsmith.store.pulls import find_pulls
from ticketsmith.store.tables import polls
from ticketsmith.web.app import build_app
from ticketsmith.web.server import Server


@contextmanager
def serving(smith, *arguments, port=0):
    """Gives the process, with its address as `.url` and its log as `.log`."""
    log = smith.folder / f"serve-{uuid.uuid4().hex[:6]}.log"
    with log.open("w") as file, smith.start("serve", "--port", port, *arguments, stderr=file) as process:
        try:
            address = eventually(lambda: re.search(r"http://\S+\n", log.read_text()) or process.poll())
            assert process.poll() is None, log.read_text()
            process.url, process.log = address[0].strip(), log
            yield process
        finally:
            process.kill()
            print(log.read_text()[-3000:], file=sys.stderr)


@dataclass
class HeldEngine(Engine):
    """Its queue is a list, so that a test decides when each run goes."""

    queue: list = field(default_factory=list)

    def enqueue(self, run_id):
        self.queue.append(run_id)


class Desk:
    """The project `shop`, with its tickets on one service and its code on that or another."""

    def __init__(self, pipeline, tickets, source, variables, **keys):
        self.pipeline, self.service = pipeline, service_named(tickets["type"])
        pipeline.smith.variables |= variables | SECRETS
        self._project = {"tickets": tickets, "source": source, **keys}
        self.engine = HeldEngine(pipeline.settings, pipeline.store)
        self.inbox = Inbox(self.engine.store.database)
        self.configure()

    def configure(self, **triggers):
        project = self._project | {"triggers": {"quiet_seconds": 0, "poll_seconds": 1, **triggers}}
        self.pipeline.smith.configure(json.dumps({"projects": {"shop": project}}))
        self.engine.settings = self.pipeline.settings

    def ask_tracker(self, question):
        async def ask():
            settings = self.engine.settings
            async with aclosing(
                open_tracker(tracker_of(settings.project("shop")), settings.environment)
            ) as it:
                return await question(it)

        return asyncio.run(ask())

    def news(self):
        return self.ask_tracker(lambda tracker: tracker.poll(datetime.now(UTC) - timedelta(hours=1)))

    def said(self, key):
        """Our comments on a ticket."""
        return [post.body for post in self.ask_tracker(lambda tracker: tracker.posts(key)) if post.is_ours]

    def post(self, *requests, service=None):
        """Each request is a pair of headers and content."""

        async def send():
            transport = httpx2.ASGITransport(build_app(Server(self.engine)))
            async with httpx2.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
                path = f"/webhooks/{service or self.service}"
                return [await client.post(path, headers=headers, content=body) for headers, body in requests]

        return asyncio.run(send())

    def deliver(self, *news, **words):
        answers = self.post(*(webhook(self.service, each, **words) for each in news))
        self.work()
        return [answer.json()["status"] for answer in answers]

    def poll(self):
        with self.engine.store.database.transaction() as connection:
            connection.execute(polls.delete())
        asyncio.run(poll(self.engine))
        self.work()

    def look(self):
        for ours in find_pulls(self.engine.store.database):
            ask_for_look(self.engine, ours, cause=uuid.uuid4().hex)
        self.work()

    def work(self):
        async def drain():
            while item := self.inbox.claim():
                await handle(self.engine, item)

        asyncio.run(drain())

    def runs(self):
        store = self.engine.store
        return [load_state(store.database, run.id) for run in reversed(store.newest(100))]

    def drive(self):
        """Carry the one run that is in the queue."""
        (run_id,) = set(self.engine.queue)
        self.engine.queue.clear()
        return self.pipeline.drive(run_id)
