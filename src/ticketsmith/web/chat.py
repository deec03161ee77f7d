"""Mounts Slack and Teams: POST /webhooks/slack and /webhooks/teams, and their connections."""

import asyncio
import logging

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse, Response

from ticketsmith.errors import Unavailable
from ticketsmith.messaging.connections import stay_connected
from ticketsmith.messaging.places import ServiceName, section_of
from ticketsmith.web.server import Server, ThisServer
from ticketsmith.web.webhooks import read_body

MAX_BYTES = 1_000_000
STARTING_SECONDS = 10

router = APIRouter()

logger = logging.getLogger(__name__)


@router.post("/webhooks/slack")
async def from_slack(request: Request, server: ThisServer) -> Response:
    return await _receive(server, "slack", request)


@router.post("/webhooks/teams")
async def from_teams(request: Request, server: ThisServer) -> Response:
    return await _receive(server, "teams", request)


async def connect_slack(server: Server) -> None:
    await stay_connected(server.engine, "slack", server.chat_services)


async def connect_teams(server: Server) -> None:
    await stay_connected(server.engine, "teams", server.chat_services)


async def _receive(server: Server, name: ServiceName, request: Request) -> Response:
    if not section_of(server.settings, name):
        return JSONResponse({"error": f'There is no "{name}" section in the settings.'}, 401)
    if len(body := await read_body(request)) > MAX_BYTES:
        return JSONResponse({"error": "The body is over the limit of 1 MB."}, 413)
    for _ in range(STARTING_SECONDS * 10):  # The port opens before the SDK has loaded.
        if name in server.chat_services:
            break
        await asyncio.sleep(0.1)
    if service := server.chat_services.get(name):
        try:
            answer = await service.receive(request.headers, body)
            return Response(answer.body, answer.status, media_type=answer.content_type)
        except Unavailable as error:
            logger.warning("%s", error)
    return JSONResponse({"error": f"{name.title()} cannot be served just now. See the server's log."}, 503)
