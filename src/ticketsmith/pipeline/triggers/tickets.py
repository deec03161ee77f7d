"""What a label or a `/smith` comment on a ticket leads to."""

from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime, timedelta

from ticketsmith.config.hosting import TrackerSettings, service_named
from ticketsmith.config.settings import Settings
from ticketsmith.errors import UsageError
from ticketsmith.hosting.deliveries import Delivery, Kind
from ticketsmith.hosting.references import tracker_of
from ticketsmith.hosting.services import open_tracker
from ticketsmith.hosting.tracker import Tracker
from ticketsmith.pipeline.caps import over_daily_cap
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.starting import start_run
from ticketsmith.pipeline.state import RunState, load_outline
from ticketsmith.pipeline.target import find_target
from ticketsmith.pipeline.triggers.commands import Command, read_command, steer
from ticketsmith.pipeline.triggers.notices import has_been_said
from ticketsmith.pipeline.triggers.waiting import CLOCK_SLACK, Later
from ticketsmith.records.runs import RunRequest, Status
from ticketsmith.store.runs import RunIsBusy


@dataclass(frozen=True)
class Trigger:
    command: Command
    by: str
    request: RunRequest
    latest: datetime
    """The last moment, by our own clock, at which it can have happened."""


async def on_ticket(
    engine: Engine, service: str, delivery: Delivery, received: datetime, *, is_repeat: bool = False
) -> str:
    """Gives what came of it, for the log. Doing it again, after a crash at any line, starts no second run."""
    settings = engine.settings
    if not (projects := _projects_for(settings, service, delivery)):
        return "ignored: no project has this tracker and label"
    async with aclosing(open_tracker(next(iter(projects.values())), settings.environment)) as tracker:
        if not (delivery.actor and await tracker.may_trigger(delivery.actor)):
            return "ignored: not by a person who may start runs"
        key, name = str(delivery.ticket), next(iter(projects))
        if len(projects) > 1 and not (name := await _by_label(tracker, key, projects)):
            labels = ", ".join(f"`{each.label}`" for each in projects.values())
            return await _refuse(tracker, key, f"Several projects use this tracker. Keep one of: {labels}.")
        is_unsure = delivery.kind is Kind.LABEL_ADDED and service == "gitea"
        if not (sure := await _as_labelled(tracker, delivery, projects[name]) if is_unsure else delivery):
            return "ignored: another label changed"
        trigger = _trigger(settings, name, sure, received)
        ids = engine.store.ids_about(str(find_target(settings, trigger.request).subject))
        runs = [load_outline(engine.store.database, run_id) for run_id in ids]
        if is_repeat and runs and runs[-1].status is Status.QUEUED:
            engine.enqueue(runs[-1].id)  # The last attempt may have died just short of this.
        if refusal := await _act(engine, trigger, runs):
            return await _refuse(tracker, key, settings.masker(refusal), runs[-1].created if runs else None)
        return f"taken, from {trigger.by}"


async def _act(engine: Engine, trigger: Trigger, runs: Sequence[RunState]) -> str | None:
    """Gives the reason if the trigger is refused."""
    command, active = trigger.command, next((run for run in runs if not run.status.has_ended), None)
    if is_spent(trigger, runs):
        return None
    if active and active.request.follows and not active.pause and not command.verb:
        raise Later
    if active:
        return await steer(engine, active, command, trigger.by)
    if command.verb:
        return f"There is no run to {command.verb}. `/smith` starts one."
    caps = engine.settings.project(str(trigger.request.project)).triggers
    if sum(not run.request.follows for run in runs) >= caps.runs_per_ticket:
        return (
            f"No run was started: this ticket has had its {caps.runs_per_ticket}. "
            "Use `smith run`, or raise `triggers.runs_per_ticket`."
        )
    if reached := over_daily_cap(engine.store, caps):
        return f"No run was started. {reached}"
    try:
        run_id = await start_run(engine.settings, engine.store, trigger.request, check_models=False)
    except RunIsBusy:
        raise
    except UsageError as error:
        return f"No run was started. {error}"
    engine.enqueue(run_id)
    return None


def is_spent(trigger: Trigger, runs: Sequence[RunState]) -> bool:
    """Whether a run has dealt with it already: by starting from it, or by taking a turn since it came.

    So a burst gives one run however late it is read, and no approval reaches a later question than it meant.
    """
    time, command = trigger.request.triggered_at, trigger.command
    assert time
    for run in runs:
        if command.verb == "cancel" and not run.status.has_ended:
            return trigger.latest < run.created and time < (run.request.triggered_at or run.created)
        if run.request.follows and run.status.has_ended and not command.verb:
            if command.words in (answer for _, answer in run.answers):
                return True
        elif run.turned and trigger.latest <= run.turned:
            return True
        began = run.request.triggered_at
        if began and time <= began and not (command.verb or run.request.follows):
            return True
    return False


def _trigger(settings: Settings, name: str, delivery: Delivery, received: datetime) -> Trigger:
    assert delivery.actor
    assert delivery.time
    request = RunRequest(
        task=str(delivery.ticket),
        project=name,
        headless=not settings.project(name).triggers.plan_approval,
        triggered_at=delivery.time,
        wording=delivery.wording,
        config=settings.path,
        env_file=settings.env_file,
    )
    latest = min(received, delivery.time + CLOCK_SLACK)
    return Trigger(read_command(delivery.text) or Command(None), delivery.actor.name, request, latest)


def _projects_for(settings: Settings, service: str, delivery: Delivery) -> dict[str, TrackerSettings]:
    labels = {label.lower() for label in delivery.labels}
    return {
        name: tickets
        for name, project in settings.projects.items()
        if project.publish  # Or it could not even say why it refuses.
        if project.source and (tickets := tracker_of(project)) and service_named(tickets.type) == service
        if delivery.kind is Kind.COMMENT or tickets.label.lower() in labels
        if open_tracker(tickets, settings.environment).place.lower() == delivery.place.lower()
    }


async def _by_label(tracker: Tracker, key: str, projects: dict[str, TrackerSettings]) -> str:
    labels = {label.lower() for label in (await tracker.fetch(key)).labels}
    names = [name for name, tickets in projects.items() if tickets.label.lower() in labels]
    return names[0] if len(names) == 1 else ""


async def _as_labelled(tracker: Tracker, delivery: Delivery, tickets: TrackerSettings) -> Delivery | None:
    """Gitea only says that labels changed. Its timeline tells whether ours was added, and by whom."""
    found = await tracker.labelled(str(delivery.ticket), tickets.label)
    if not (found and found.time and found.actor and delivery.time and found.actor.is_same(delivery.actor)):
        return None
    is_this = found.time >= delivery.time - timedelta(seconds=1)
    return delivery.model_copy(update={"time": found.time}) if is_this else None


async def _refuse(tracker: Tracker, key: str, why: str, since: datetime | None = None) -> str:
    if not has_been_said(why, await tracker.posts(key), since):
        await tracker.comment(key, why)
    return f"refused: {why}"
