"""Drives the real pipeline inside the test's process, which saves starting Python for each step."""

import asyncio
from contextlib import closing

from tests.support.shop import TASK
from ticketsmith.config.loading import load_settings
from ticketsmith.pipeline.decisions import Decisions
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.starting import start_run
from ticketsmith.pipeline.state import load_state
from ticketsmith.records.runs import RunRequest
from ticketsmith.store.database import Database
from ticketsmith.store.runs import RunStore


class Pipeline:
    def __init__(self, smith, repo):
        self.smith, self.repo, self.listener = smith, repo, None

    @property
    def settings(self):
        return load_settings(self.smith.variables)

    @property
    def store(self):
        return RunStore(Database(self.settings.database_url))

    def start(self, task=TASK, **flags):
        request = RunRequest(task=task, **{"repo": str(self.repo), "headless": True, **flags})
        return asyncio.run(start_run(self.settings, self.store, request))

    def drive(self, run_id):
        engine = Engine(self.settings, self.store, self.listener)
        with closing(engine.store.database), asyncio.Runner() as runner:
            runner.run(engine.drive(run_id))
            return load_state(engine.store.database, run_id)

    def run(self, task=TASK, **flags):
        return self.drive(self.start(task, **flags))

    def decide(self, state):
        return Decisions(self.settings, self.store, state.id, by="tester")


def steps_taken(state):
    return [finished.step for finished in state.trail]
