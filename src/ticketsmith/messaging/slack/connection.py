"""Connects to Slack, by signed requests or by socket mode, and posts cards to it."""

import asyncio
import html
import logging
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager

import aiohttp
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackApiError
from slack_sdk.signature import SignatureVerifier
from slack_sdk.web.async_client import AsyncWebClient

from ticketsmith.config.environment import Environment
from ticketsmith.errors import Unavailable, UsageError
from ticketsmith.messaging.cards import Card
from ticketsmith.messaging.places import Place
from ticketsmith.messaging.service import UNVERIFIED, Answer, MessageGone, Throttled
from ticketsmith.messaging.slack.blocks import Json, blocks_of
from ticketsmith.messaging.slack.listeners import Listeners
from ticketsmith.pipeline.engine import Engine

TIMEOUT_SECONDS = 20
_GONE = ("message_not_found", "cant_update_message", "edit_window_closed")
_PASSING = ("internal_error", "fatal_error", "service_unavailable", "request_timeout")
_UNINVITED = ("not_in_channel", "channel_not_found")


@asynccontextmanager
async def connect(engine: Engine) -> AsyncIterator["Slack"]:
    assert engine.settings.slack
    environment, url = engine.settings.environment, engine.settings.slack.api_url
    token, secret, app_token = map(
        environment.get, ("SLACK_BOT_TOKEN", "SLACK_SIGNING_SECRET", "SLACK_APP_TOKEN")
    )
    if not (token and (secret or app_token)):
        raise UsageError("set SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (socket mode) or SLACK_SIGNING_SECRET.")
    # Repeating a call is left to the courier, which knows the rate limits.
    client = AsyncWebClient(token, url, TIMEOUT_SECONDS, environment.ssl_context, retry_handlers=[])
    client.proxy = environment.proxy_for(url)  # The SDK's own choice takes no notice of NO_PROXY.
    app = await _build_app(client)
    Listeners(engine, client).join(app)
    async with AsyncExitStack() as stack:
        if app_token:
            handler = AsyncSocketModeHandler(app, app_token)
            stack.push_async_callback(handler.client.close)
            await _open_socket(handler, environment)
        yield Slack(app, SignatureVerifier(secret) if secret else None)


class Slack:
    def __init__(self, app: AsyncApp, verifier: SignatureVerifier | None) -> None:
        self._app, self._verifier = app, verifier

    async def receive(self, headers: Mapping[str, str], body: bytes) -> Answer:
        if body.startswith(b"ssl_check=1"):
            return Answer(200)
        if not (self._verifier and self._verifier.is_valid_request(body, headers)):
            return UNVERIFIED
        answer = await self._app.async_dispatch(AsyncBoltRequest(body=body.decode(), headers=dict(headers)))
        return Answer(answer.status, answer.body, answer.first_headers()["content-type"])

    async def show(self, place: Place, card: Card, posted: str | None) -> str:
        # `text` is for notifications. Unlike the blocks it is read as markup.
        content: Json = {"blocks": blocks_of(card), "text": html.escape(card.heading, False), "parse": "none"}
        with _calling("SLACK_BOT_TOKEN"):
            if posted:
                channel, time = posted.split()
                await self._app.client.chat_update(channel=channel, ts=time, **content)
                return posted
            answer = await self._app.client.chat_postMessage(
                channel=place.room, thread_ts=place.thread, unfurl_links=False, unfurl_media=False, **content
            )
        return f"{answer['channel']} {answer['ts']}"

    def pace(self, place: Place, is_edit: bool) -> tuple[str, float]:
        """A workspace takes 50 edits a minute, and each channel one post a second."""
        return ("edits", 1.2) if is_edit else (place.room, 1)


async def _build_app(client: AsyncWebClient) -> AsyncApp:
    with _calling("SLACK_BOT_TOKEN"):
        us = await client.auth_test()

    # Without this, a SLACK_CLIENT_ID in the environment would make Bolt drop the token and look for OAuth.
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult.from_auth_test_response(bot_token=client.token, auth_test_response=us)

    logger = logging.getLogger("slack_bolt")
    logger.setLevel(logging.ERROR)  # Its warnings are about those same variables.
    return AsyncApp(
        name="Ticketsmith",
        logger=logger,
        client=client,
        authorize=authorize,
        process_before_response=True,  # So that Slack hears of success only once the delivery is stored.
        request_verification_enabled=False,  # `receive` does it, before anything is parsed.
    )


async def _open_socket(handler: AsyncSocketModeHandler, environment: Environment) -> None:
    """The SDK would try a wrong token for ever, so the first address is asked for here."""
    socket = handler.client
    with _calling("SLACK_APP_TOKEN"):
        socket.wss_uri = await socket.issue_new_wss_url()
        socket.proxy = environment.proxy_for(socket.wss_uri.replace("ws", "http", 1))
        await asyncio.wait_for(socket.connect(), TIMEOUT_SECONDS)  # type: ignore[no-untyped-call]


@contextmanager
def _calling(variable: str) -> Iterator[None]:
    try:
        yield
    except SlackApiError as error:
        answer = error.response
        status = getattr(answer, "status_code", None)  # It is aiohttp's own answer when that is not JSON.
        if status == 429:
            raise Throttled(answer.headers.get("Retry-After")) from None
        code = answer.data.get("error") if status == 200 and isinstance(answer.data, dict) else None
        if code in _GONE:
            raise MessageGone from None
        if not code or code in _PASSING:
            raise Unavailable(f"Slack failed ({code or status}).") from None
        remedy = (
            "Invite the app to the channel." if code in _UNINVITED else f"Check {variable} and its scopes."
        )
        raise UsageError(f"Slack answered {code}. {remedy}") from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise Unavailable(f"Slack did not answer ({str(error) or 'timed out'}).") from None
