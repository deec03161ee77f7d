import json

import pytest
from fastapi.testclient import TestClient

from tests.support.gitea import eventually
from tests.support.serving import HeldEngine
from ticketsmith.records.accounts import ROLES, User
from ticketsmith.web.app import build_app
from ticketsmith.web.server import Server


class Site:
    """The board inside the test's process, with the project `shop` and a client for each role."""

    def __init__(self, pipeline):
        self.pipeline = pipeline
        self.server = Server(HeldEngine(pipeline.settings, pipeline.store))
        self.store, self.database = self.server.store, self.server.database
        self.configure()
        self.app = build_app(self.server)
        for role in ROLES:
            self.server.accounts.add(User(name=role, role=role), "no hash, so no password")
            token = self.server.accounts.grant(role, "token")
            setattr(self, role, self.client(headers={"Authorization": f"Bearer {token}"}))

    def configure(self, project=None, **top):
        shop = {"source": {"type": "local", "path": str(self.pipeline.repo)}, **(project or {})}
        self.pipeline.smith.configure(json.dumps({"projects": {"shop": shop}, **top}))
        self.server.engine.settings = self.pipeline.settings

    def client(self, **options):
        return TestClient(self.app, base_url="http://127.0.0.1", follow_redirects=False, **options)

    def drive(self):
        return self.pipeline.drive(self.server.engine.queue.pop())

    def lanes(self, **query):
        found = self.viewer.get("/api/board", params=query).json()["lanes"]
        return {lane["name"]: [card["title"] for card in lane["cards"]] for lane in found if lane["count"]}

    def finished(self, path, part):
        """An errand's progress, which `part` picks from the answer, once it is over."""

        def ended():
            progress = part(self.admin.get(path).json())
            return progress["state"] != "working" and progress

        return eventually(ended)


@pytest.fixture
def site(pipeline):
    return Site(pipeline)
