"""Opens the right tracker or forge, and decides which server may see which token."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import httpx2

from ticketsmith.config.environment import Environment
from ticketsmith.config.hosting import (
    AUTO,
    SERVICES,
    ServiceSettings,
    SourceSettings,
    TrackerSettings,
    service_named,
)
from ticketsmith.errors import UsageError
from ticketsmith.hosting import addresses
from ticketsmith.hosting.client import Client, Json
from ticketsmith.hosting.connection import Connection, Token
from ticketsmith.hosting.deliveries import Delivery, Hook
from ticketsmith.hosting.forge import Forge
from ticketsmith.hosting.tracker import Tracker


@dataclass(frozen=True)
class Service:
    """All that the rest of Ticketsmith needs to know of one service."""

    connection: type[Connection]
    tracker: Callable[[Any, TrackerSettings], Tracker]
    forge: Callable[[Any], Forge] | None
    homes: tuple[str, ...]
    """The vendor's own hosts, for which its token is meant."""
    host_variable: str
    is_authentic: Callable[[Hook, str], bool]
    read_hook: Callable[[Hook, Json], Delivery]
    ticket_link: str | None = None
    """A pattern, with groups `url` and `key`, for links that only this service makes."""
    pull_link: str | None = None
    repository_mark: str | None = None
    """What only this service puts in a repository's address."""
    probe: tuple[str, Callable[[httpx2.Response], bool]] | None = None
    """A path to ask for without a token, and a test of whether the answer is this service's."""


def load(name: str) -> Service:
    service: Service = import_module(f"ticketsmith.hosting.{SERVICES[name].module}").SERVICE
    return service


def open_tracker(settings: TrackerSettings, environment: Environment) -> Tracker:
    service, connection = _connect(settings, environment)
    return service.tracker(connection, settings)


def open_forge(settings: SourceSettings, environment: Environment) -> Forge | None:
    """None for a folder or a plain git address."""
    if settings.type in ("local", "git"):
        return None
    service, connection = _connect(settings, environment)
    return service.forge(connection) if service.forge else None


def at_home(url: str) -> str | None:
    """The service whose vendor runs this host."""
    return next((name for name in SERVICES if addresses.is_at(url, load(name).homes)), None)


def identify(url: str, environment: Environment) -> str | None:
    """The service that holds this repository. A server that must be asked is asked without any token."""
    named = at_home(url) or next((name for name in SERVICES if _is_named(url, name, environment)), None)
    named = next((name for name in SERVICES if (mark := load(name).repository_mark) and mark in url), named)
    if named or addresses.is_ssh(url):
        return named
    # Callers are synchronous, and may or may not be inside an event loop.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, _ask(url, environment)).result()


async def _ask(url: str, environment: Environment) -> str | None:
    origin, path = addresses.split(url)
    roots = dict.fromkeys([origin, "/".join([origin, *path.split("/")[:-2]])])
    client = Client("the server", origin, environment, timeout=5)
    try:
        for root in roots:
            for name in SERVICES:
                if (probe := load(name).probe) and probe[1](await client.exchange("GET", root + probe[0])):
                    return name
    except httpx2.RequestError as error:
        raise client.unreachable(error) from None
    finally:
        await client.aclose()
    return None


def _connect(settings: ServiceSettings, environment: Environment) -> tuple[Service, Connection]:
    name = identify(str(settings.url), environment) if settings.type == AUTO else service_named(settings.type)
    if name is None:
        raise UsageError(
            f"{settings.url} does not answer as GitHub, Gitea or GitLab does. "
            "Check the link, or give the project and its type in smith.yml."
        )
    if settings.auth == "app" and name != "github":
        raise UsageError('"auth: app" is only for GitHub. Use "auth: token".')
    service = load(name)
    return service, service.connection(settings, environment, _token(name, settings, environment))


def _token(name: str, settings: ServiceSettings, environment: Environment) -> Token:
    variable = settings.token_variable or SERVICES[name].token_variable
    service, url = load(name), str(settings.url)
    # Any server can claim to be any service, and a link is easily pasted from a stranger.
    is_trusted = not (settings.from_link or settings.type == AUTO) or (
        addresses.is_at(url, service.homes) or addresses.is_loopback(url) or _is_named(url, name, environment)
    )
    if not is_trusted:
        host = addresses.split(url)[0].removeprefix("https://")
        remedy = f"If {variable} is meant for this server, set {service.host_variable}={host}."
        return Token(None, remedy, is_trusted=False)
    value = environment.get(variable)
    if value and not (value.isascii() and value.isprintable()):
        raise UsageError(
            f"{variable} holds a line break or another character that no token has. Copy it again."
        )
    return Token(value, f"See that {variable} is valid and has access." if value else f"Set {variable}.")


def _is_named(url: str, name: str, environment: Environment) -> bool:
    hosts = (environment.get(load(name).host_variable) or "").replace(",", " ").split()
    return addresses.split(url)[0] in (addresses.split(host)[0] for host in hosts)
