"""`smith serve`."""

from typing import Annotated

import typer

from ticketsmith.cli.service import Host, run_service
from ticketsmith.web.app import build_app
from ticketsmith.web.server import Server


def serve(
    host: Host = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    concurrency: Annotated[
        int | None,
        typer.Option(min=0, help="In place of workers.per_worker; 0 leaves runs to `smith worker`."),
    ] = None,
) -> None:
    """Take webhooks, follow pull requests and work on queued runs, until stopped."""
    run_service(concurrency, host, port, lambda engine: build_app(Server(engine)))
