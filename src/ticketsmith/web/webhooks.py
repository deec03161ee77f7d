"""POST /webhooks/SERVICE, and the background work that a delivery leads to."""

import asyncio
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor

from fastapi import APIRouter, Request
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from ticketsmith.config.hosting import service_named
from ticketsmith.errors import Unavailable
from ticketsmith.hosting.webhooks import MAX_WEBHOOK_BYTES, Rejected, read_webhook, secret_variable
from ticketsmith.messaging.handling import on_chat
from ticketsmith.messaging.intake import CHAT_TOPIC
from ticketsmith.pipeline.triggers.dispatch import work_through_inbox
from ticketsmith.pipeline.triggers.intake import accept, matters
from ticketsmith.pipeline.triggers.polling import keep_polling
from ticketsmith.store.inbox import Inbox
from ticketsmith.web.server import Server, ThisServer

router = APIRouter()

_storing = threading.Lock()
"""Writers that meet in SQLite sleep and try again, which is far slower than standing in line here."""


@router.post("/webhooks/{service}")
async def webhook(service: str, request: Request, server: ThisServer) -> JSONResponse:
    """A success means that the delivery is stored, or needs no storing."""
    try:
        status = await asyncio.to_thread(_take, server, service, request, await read_body(request))
    except Rejected as rejection:
        return JSONResponse({"error": str(rejection)}, rejection.status)
    except (Unavailable, ClientDisconnect):
        return JSONResponse({"error": "The delivery could not be stored. Send it again."}, 503)
    return JSONResponse({"status": status}, 202 if status == "accepted" else 200)


async def handle_deliveries(server: Server) -> None:
    await _on_own_thread(work_through_inbox(server.engine, {CHAT_TOPIC: on_chat}))


async def poll_services(server: Server) -> None:
    await _on_own_thread(keep_polling(server.engine))


async def _on_own_thread(work: Coroutine[None, None, None]) -> None:
    """With an event loop of its own, so that its waits for the database hold up no answer."""
    runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
    loop = runner.get_loop()
    task = loop.create_task(work)

    def run() -> None:
        with runner:
            loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            await asyncio.wrap_future(thread.submit(run))
        except asyncio.CancelledError:
            loop.call_soon_threadsafe(task.cancel)
            raise


async def read_body(request: Request) -> bytes:
    """Stops just past the limit, which is enough for it to be refused."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_WEBHOOK_BYTES:
            break
    return bytes(body)


def _take(server: Server, service: str, request: Request, body: bytes) -> str:
    settings = server.settings
    delivery = read_webhook(
        service, request.headers, body, settings.environment.get(secret_variable(service))
    )
    if not matters(delivery):
        return "ignored"
    with _storing:
        is_new = accept(Inbox(server.store.database), str(service_named(service)), delivery, settings.masker)
    return "accepted" if is_new else "repeated"
