"""The settings page: models, keys, limits and coding CLIs."""

from dataclasses import asdict
from functools import partial, reduce
from typing import Any

from fastapi import APIRouter, Request, Response
from pydantic import Field, JsonValue

from ticketsmith.agent.outside.catalog import CliStatus, list_clis
from ticketsmith.config.agent import SLOTS
from ticketsmith.config.hosting import SERVICES
from ticketsmith.config.providers import PROVIDERS
from ticketsmith.config.settings import Settings
from ticketsmith.errors import NotFound, UsageError
from ticketsmith.models.choices import choose_models
from ticketsmith.pipeline.checkup import check_everything
from ticketsmith.records import Record
from ticketsmith.records.accounts import ROLES
from ticketsmith.store.saved import SECRET_VARIABLE, SavedStore
from ticketsmith.web import preferences
from ticketsmith.web.access import Admin
from ticketsmith.web.bodies import Body
from ticketsmith.web.errands import Errand, Progress
from ticketsmith.web.installing import can_install, install
from ticketsmith.web.pages import page
from ticketsmith.web.routes.repositories import list_repositories
from ticketsmith.web.routes.users import list_users
from ticketsmith.web.server import ThisServer

router = APIRouter(tags=["Settings"])


class Value(Record):
    saved: JsonValue
    in_force: JsonValue
    overridden_by: str | None
    """The variable that comes before what is saved."""


class Key(Record):
    is_saved: bool
    is_set_outside: bool
    """In the environment, which comes before what is saved, or else in smith.yml."""

    @property
    def is_set(self) -> bool:
        return self.is_saved or self.is_set_outside


class Shown(Record):
    values: dict[str, Value]
    keys: dict[str, Key]
    models: dict[str, str]
    """What fills each slot."""
    models_problem: str | None
    own_ways: list[str]
    """Projects that have models or limits of their own in smith.yml, and keep them."""
    test: Progress


class Changes(Body):
    values: dict[str, str | float | None] = Field(
        default_factory=dict, description="By key, such as limits.budget_usd. Null or blank forgets one."
    )
    keys: dict[str, str | None] = Field(
        default_factory=dict, description="By variable, such as OPENAI_API_KEY. Null or blank forgets one."
    )


class Cli(CliStatus):
    can_install: bool
    installing: Progress


@router.get("/api/settings")
def read_settings(_: Admin, server: ThisServer) -> Shown:
    """Of a key it says only whether it is set."""
    settings, models, problem = server.settings, {}, None
    saved, environment = SavedStore(server.database, settings).read(), settings.environment
    try:
        choices = choose_models(settings.defaults.agent, environment)
        models = {slot: f"{each.endpoint.provider} {each.model}".strip() for slot, each in choices.items()}
    except UsageError as error:
        problem = str(error)
    usual = settings.defaults.agent, settings.defaults.limits
    overrides = {key: name for key, name in preferences.OVERRIDES.items() if environment.get(name)}
    return Shown(
        values={
            key: Value(
                saved=saved.values.get(preferences.path_of(key)),
                in_force=_in_force(settings, key),
                overridden_by=overrides.get(key),
            )
            for key in preferences.KEYS
        },
        keys={
            name: Key(
                is_saved=name in saved.variables,
                is_set_outside=environment.get(name) not in (None, saved.variables.get(name)),
            )
            for group in preferences.variables().values()
            for name in group
        },
        models=models,
        models_problem=problem,
        own_ways=[name for name, each in settings.projects.items() if (each.agent, each.limits) != usual],
        test=Errand(server, "checkup").progress(),
    )


@router.patch("/api/settings")
def change_settings(admin: Admin, changes: Changes, server: ThisServer) -> Shown:
    """They reach this server at once, workers within seconds, and every command that starts afterwards."""
    values = {
        preferences.path_of(key): (value.strip() or None) if isinstance(value, str) else value
        for key, value in changes.values.items()
    }
    keys = {name: preferences.checked_key(name, value) for name, value in changes.keys.items()}
    preferences.save(server, values, keys)
    return read_settings(admin, server)


@router.post("/api/settings/test", status_code=202)
def check_connections(_: Admin, server: ThisServer) -> Progress:
    """Try every model, repository and tracker, as `smith doctor` does. The result comes with the settings."""
    return Errand(server, "checkup").start("Trying each connection", partial(_checks, server.settings))


@router.get("/api/clis")
def coding_clis(_: Admin, server: ThisServer) -> list[Cli]:
    """Which coding CLIs this server has."""
    return [
        Cli(**dict(cli), can_install=can_install(cli), installing=Errand(server, cli.provider).progress())
        for cli in list_clis(server.settings.environment)
    ]


@router.post("/api/clis/{provider}/install", status_code=202)
def install_cli(admin: Admin, provider: str, server: ThisServer) -> Progress:
    """Run its install command on this server. A worker elsewhere needs its own."""
    for cli in coding_clis(admin, server):
        if cli.provider == provider and cli.can_install:
            work = partial(install, cli, server.settings.environment)
            return Errand(server, provider).start("Installing", work)
    raise NotFound(f'"{provider}" is not a coding CLI that can be installed from here.')


@router.get("/settings", include_in_schema=False)
def settings_page(admin: Admin, server: ThisServer, request: Request) -> Response:
    return page(
        request,
        "settings.html",
        shown=read_settings(admin, server),
        clis=coding_clis(admin, server),
        repositories=list_repositories(admin, server),
        users=list_users(admin, server),
        groups=preferences.variables(),
        limits=preferences.LIMITS,
        slots=SLOTS,
        providers=list(PROVIDERS),
        trackers=[entry.tracker_type for entry in SERVICES.values()],
        roles=ROLES,
        needs_secret=server.settings.database_url.startswith("postgres")
        and not server.settings.environment.get(SECRET_VARIABLE),
    )


def _in_force(settings: Settings, key: str) -> Any:
    def within(section: Any, name: str) -> Any:
        return section.get(name) if isinstance(section, dict) else getattr(section, name, None)

    return reduce(within, key.split("."), settings if key.startswith("workers.") else settings.defaults)


async def _checks(settings: Settings) -> JsonValue:
    return [asdict(check) for check in await check_everything(settings)]
