"""The running server, as its routes and background tasks see it."""

from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, Request

from ticketsmith.config.settings import Settings
from ticketsmith.messaging.service import Service
from ticketsmith.pipeline.engine import Engine
from ticketsmith.store.runs import RunStore


@dataclass(frozen=True)
class Server:
    engine: Engine
    chat_services: dict[str, Service] = field(default_factory=dict)
    """Those that are connected just now, by name."""

    @property
    def settings(self) -> Settings:
        """Read this at each use and never keep it: replacing `engine.settings` changes them for everyone."""
        return self.engine.settings

    @property
    def store(self) -> RunStore:
        return self.engine.store


async def _server_of(request: Request) -> Server:
    server: Server = request.app.state.server
    return server


ThisServer = Annotated[Server, Depends(_server_of)]
"""The type of a route's parameter that wants the server."""
