import asyncio
from contextlib import closing

import pytest

from tests.support.agent_logs import ran, write_session
from tests.support.model_server import call, say
from ticketsmith.config.loading import load_settings
from ticketsmith.learning import applying, auditing, proposing, rechecking
from ticketsmith.learning.mining.miner import mine
from ticketsmith.learning.owners import target_at
from ticketsmith.store.database import Database


class Loop:
    """The learning loop inside the test's process, with a scripted analyst and sceptic."""

    def __init__(self, smith, model, database):
        self.smith, self.model, self.database = smith, model, database
        self.logs, self.warnings = smith.folder / "logs", []
        self.logs.mkdir()

    @property
    def settings(self):
        return load_settings(self.smith.variables)

    def sessions(self, count, repo, error="bash: pytest: command not found", **more):
        for _ in range(count):
            write_session(self.logs, ran("pytest -q", error), cwd=repo, **more)
        return self.mine()

    def mine(self):
        return mine(self.settings, self.database, [self.logs])

    def audit(self, repo, **options):
        target = target_at(self.settings, str(repo))
        return asyncio.run(
            auditing.audit(self.settings, self.database, target, self.warnings.append, **options)
        )

    def cast(self, *moves, sound=True):
        waiting = [
            say(
                call(
                    "propose", **{"diagnosis": "It is not said.", "expected_effect": "Fewer errors.", **move}
                )
            )
            for move in moves
        ]

        def respond(request):
            if "vet" in {tool["function"]["name"] for tool in request["tools"]}:
                return say(call("vet", sound=sound, reason="Checked against the files."))
            return waiting.pop(0)

        self.model.respond = respond

    def propose(self, repo, *moves, sound=True):
        async def collect():
            target = target_at(self.settings, str(repo))
            return [each async for each in proposing.propose(self.settings, self.database, target)]

        self.cast(*moves, sound=sound)
        return asyncio.run(collect())

    def apply(self, proposal):
        return asyncio.run(applying.apply(self.settings, self.database, proposal))

    def recheck(self):
        return asyncio.run(rechecking.recheck(self.settings, self.database, pytest.fail))


@pytest.fixture
def loop(smith, model):
    with closing(Database(load_settings(smith.variables).database_url)) as database:
        yield Loop(smith, model, database)
