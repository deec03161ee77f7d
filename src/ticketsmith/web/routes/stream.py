"""News of events, as server-sent events."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Header, Query, Request
from sse_starlette import EventSourceResponse

from ticketsmith.store.tail import Notice, notices
from ticketsmith.web.access import Viewer, identify
from ticketsmith.web.feed import BATCH
from ticketsmith.web.server import Server, ThisServer

RECHECK_SECONDS = 15
LARGEST_ID = 2**62

router = APIRouter(tags=["Events"])


@router.get("/api/events", response_class=EventSourceResponse)
async def follow_events(
    _: Viewer,
    server: ThisServer,
    request: Request,
    stream: Annotated[tuple[str, ...], Query(max_length=50, description="A run's id. Default: all.")] = (),
    after: Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="Begin after this id.")] = None,
    last_event_id: Annotated[int | None, Header(ge=0, le=LARGEST_ID)] = None,
) -> EventSourceResponse:
    """Each message is `{id, stream, kind}`. After a reconnect none is missed, though one may come twice.

    A client that is over 1,000 events behind gets one of the kind `Reset`, and should read afresh.
    """
    start = next(each for each in (last_event_id, after, server.feed.settled) if each is not None)
    return EventSourceResponse(_messages(server, request, set(stream), start), ping=RECHECK_SECONDS)


async def tail_the_log(server: Server) -> None:
    await server.feed.follow(server.database)


async def _messages(server: Server, request: Request, streams: set[str], after: int) -> AsyncIterator[bytes]:
    with server.feed.listening() as news:
        settled = server.feed.settled
        missed = await asyncio.to_thread(notices, server.database, after, BATCH + 1, streams=streams)
        if len(missed) > BATCH:
            missed = [Notice(settled, "", "Reset")]
        yield f"retry: 1000\nid: {after}\n\n".encode() + _encoded(missed, max(settled, after))
        told, checked = {notice.id for notice in missed}, time.monotonic()
        while True:
            with suppress(TimeoutError):
                if not (batch := await asyncio.wait_for(news.get(), RECHECK_SECONDS)):
                    return
                wanted = (notice for notice in batch[0] if not streams or notice.stream in streams)
                if fresh := [notice for notice in wanted if notice.id > after and notice.id not in told]:
                    yield _encoded(fresh, batch[1])
            if time.monotonic() - checked >= RECHECK_SECONDS:
                if not await asyncio.to_thread(identify, server, request):
                    return
                checked = time.monotonic()


def _encoded(fresh: Iterable[Notice], settled: int) -> bytes:
    """A message's own id says where to resume, and so never passes an event that has yet to commit."""
    messages = (f"id: {min(each.id, settled)}\ndata: {json.dumps(each._asdict())}\n\n" for each in fresh)
    return "".join(messages).encode()
