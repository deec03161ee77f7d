import json
import logging
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from tests.support import shop
from tests.support.chat.slack import Slack
from tests.support.chat.teams import Teams
from tests.support.gitea import eventually
from tests.support.serving import HeldEngine
from ticketsmith import events
from ticketsmith.messaging import connections
from ticketsmith.pipeline.run_log import own_run
from ticketsmith.pipeline.state import load_state
from ticketsmith.records.plans import Plan
from ticketsmith.web.app import build_app
from ticketsmith.web.server import Server


class Office:
    """The project `shop` on Gitea, a chat service, and servers that start runs but leave them to the test."""

    def __init__(self, chat, repo, pipeline, stack):
        self.chat, self.repo, self.pipeline, self._stack = chat, repo, pipeline, stack
        self.engines, self._variables = [], {**pipeline.smith.variables, **repo.variables}
        repo.create_issue(shop.TASK)
        self.configure()

    def configure(self, section=None, **keys):
        chat, smith = self.chat, self.pipeline.smith
        smith.variables = self._variables | chat.variables
        projects = {"shop": {"source": self.repo.source}}
        smith.configure(json.dumps({"projects": projects, chat.name: chat.section | (section or {}), **keys}))
        for engine in self.engines:
            engine.settings = self.pipeline.settings

    def open(self, wait=True):
        """Start one more server, in this process."""
        self.engines.append(HeldEngine(self.pipeline.settings, self.pipeline.store))
        self.server = Server(self.engines[-1])
        self.chat.bot_url = self._stack.enter_context(_in_a_thread(build_app(self.server)))
        if wait:
            eventually(lambda: self.server.chat_services)
        return self

    def runs(self):
        store = self.engines[0].store
        return [load_state(store.database, run.id) for run in reversed(store.newest(100))]

    def record(self, *happened):
        """As a worker would, on the newest run."""
        engine = self.engines[0]
        with own_run(engine.store, self.runs()[-1].id, engine.settings.masker, force=True) as log:
            log.record(*happened)

    def propose(self, summary, steps=("Do it",)):
        plan = events.PlanProposed(plan=Plan(summary=summary, steps=steps, criteria=("It works",)))
        self.record(plan, events.RunPaused(waiting_for="plan_approval", detail="Is the plan right?"))


@contextmanager
def _in_a_thread(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()


@pytest.fixture(params=["slack", "teams"])
def chat(request):
    with {"slack": Slack, "teams": Teams}[request.param]() as stand_in:
        yield stand_in


@pytest.fixture
def office(chat, gitea, pipeline, monkeypatch, caplog):
    caplog.set_level(logging.INFO, "ticketsmith")
    monkeypatch.setattr(connections, "ROUND_SECONDS", 0.05)
    service = f"ticketsmith.messaging.{chat.name}.connection.{chat.name.title()}"
    monkeypatch.setattr(f"{service}.pace", lambda *_, **__: ("all", 0))
    with ExitStack() as stack:
        yield Office(chat, gitea.create_repo(shop.FILES), pipeline, stack)
