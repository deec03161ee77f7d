"""Finds the containers that have outlived their part in a run, as when their worker died."""

import logging
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta

from ticketsmith.config.settings import Settings
from ticketsmith.errors import UsageError
from ticketsmith.events import Warned
from ticketsmith.pipeline.runners.containers import Runner, open_runner, parse_name
from ticketsmith.store.runs import Claim, RunStore

GRACE = timedelta(minutes=1)
"""The time that a living worker gets to remove its own."""

logger = logging.getLogger(__name__)


def remove_orphans(settings: Settings, store: RunStore) -> None:
    runners = (project.runner for project in (settings.defaults, *settings.projects.values()))
    places = {(each.kind, each.namespace): each for each in runners if each.kind != "local"}
    for place in places.values():
        with closing(open_runner(place, settings.environment)) as runner:
            for name in runner.names():
                # A run that is not in this database belongs to another installation.
                with suppress(UsageError):
                    _remove_if_orphan(runner, name, store)


def _remove_if_orphan(runner: Runner, name: str, store: RunStore) -> None:
    if not (parsed := parse_name(name)):
        return
    run_id, attempt = parsed
    if store.standing(Claim(run_id, attempt)) or datetime.now(UTC) - store.get(run_id).updated < GRACE:
        return
    text = f"The container {name} had no worker watching it ({runner.look(name).detail}), and was removed."
    runner.remove(name)
    logger.warning("%s", text, extra={"run": run_id})
    store.remark(run_id, Warned(text=text))
