"""All that a worker's own port serves."""

from fastapi import FastAPI

from ticketsmith.web import health, metrics
from ticketsmith.web.server import Server


def build_probes(server: Server) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.server, app.state.is_internal = server, True
    app.include_router(health.router)
    app.include_router(metrics.router)
    return app
