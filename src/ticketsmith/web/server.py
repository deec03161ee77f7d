"""The running server, as its routes and background tasks see it."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from ticketsmith.config.settings import Settings
from ticketsmith.messaging.service import Service
from ticketsmith.pipeline.engine import Engine
from ticketsmith.store.accounts import Accounts
from ticketsmith.store.database import Database
from ticketsmith.store.runs import RunStore
from ticketsmith.web.feed import Feed


@dataclass(frozen=True)
class Server:
    engine: Engine
    chat_services: dict[str, Service] = field(default_factory=dict)
    """Those that are connected just now, by name."""
    feed: Feed = field(default_factory=Feed)
    banner: str = ""
    """Shown at the top of every page."""

    @property
    def settings(self) -> Settings:
        """Read this at each use and never keep it: replacing `engine.settings` changes them for everyone."""
        return self.engine.settings

    @property
    def store(self) -> RunStore:
        return self.engine.store

    @property
    def database(self) -> Database:
        return self.engine.store.database

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.database)


async def _server_of(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


ThisServer = Annotated[Server, Depends(_server_of)]
"""The type of a route's parameter that wants the server."""
