"""`smith worker`."""

from typing import TYPE_CHECKING, Annotated

import typer

from ticketsmith.cli.service import Host, run_service
from ticketsmith.pipeline.engine import Engine

if TYPE_CHECKING:
    from fastapi import FastAPI


def worker(
    concurrency: Annotated[
        int | None, typer.Option(min=1, help="In place of workers.per_worker, and so for every worker.")
    ] = None,
    host: Host = "127.0.0.1",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve /health, /ready and /metrics here.")
    ] = None,
) -> None:
    """Work on queued runs until stopped, and then hand back those in hand."""
    run_service(concurrency, host, port, _probes)


def _probes(engine: Engine) -> "FastAPI":
    from ticketsmith.web.probes import build_probes
    from ticketsmith.web.server import Server

    return build_probes(Server(engine))
