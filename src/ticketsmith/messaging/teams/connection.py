"""Verifies what Teams sends, and posts cards to it.

It uses the SDK's parts and not its `App`, which takes credentials, and a switch that turns verification
off, from variables as common as CLIENT_SECRET.
"""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

import httpx
import jwt
from microsoft_teams.api import ActivityTypeAdapter, ApiClient
from microsoft_teams.api.activities.message.message import MessageActivityInput
from microsoft_teams.api.auth.cloud_environment import from_name, with_overrides
from microsoft_teams.api.models.adaptive_card import AdaptiveCardActionMessageResponse
from microsoft_teams.api.models.attachment import Attachment
from microsoft_teams.common import Client, ClientOptions

from ticketsmith.config.messaging import TeamsSettings
from ticketsmith.errors import SmithError, Unavailable, UsageError
from ticketsmith.messaging.cards import Card
from ticketsmith.messaging.intake import accept
from ticketsmith.messaging.places import Place, is_listed, refusal
from ticketsmith.messaging.service import UNVERIFIED, Answer, MessageGone, Throttled
from ticketsmith.messaging.teams.activities import is_from_tenant, read_activity
from ticketsmith.messaging.teams.cards import CONTENT_TYPE, adaptive_card
from ticketsmith.messaging.teams.sdk import token_validator
from ticketsmith.pipeline.engine import Engine

SECRET_VARIABLE = "TEAMS_CLIENT_SECRET"
SECONDS_BETWEEN = 2
"""A conversation takes 1,800 messages an hour."""

logger = logging.getLogger(__name__)


@asynccontextmanager
async def connect(engine: Engine) -> AsyncIterator["Teams"]:
    section, secret = engine.settings.teams, engine.settings.environment.get(SECRET_VARIABLE)
    if not (section and secret):
        raise UsageError(f"set {SECRET_VARIABLE} to the value of the bot's client secret.")
    teams = await asyncio.to_thread(Teams, engine, section, secret)
    try:
        await teams.token()
        yield teams
    finally:
        await teams.aclose()


class Teams:
    def __init__(self, engine: Engine, section: TeamsSettings, secret: str) -> None:
        self._engine, self._section, self._secret = engine, section, secret
        self._cloud = with_overrides(
            from_name(section.cloud), login_endpoint=section.login_url, openid_metadata_url=section.keys_url
        )
        self._validator = token_validator().for_service(section.app_id, cloud=self._cloud)
        # The SDK has no option for a company's certificate authority.
        self._validator._jwks_client.ssl_context = engine.settings.environment.ssl_context
        self._pools: dict[str | None, httpx.AsyncClient] = {}
        self._token, self._token_until = "", 0.0

    async def receive(self, headers: Mapping[str, str], body: bytes) -> Answer:
        if not (sent := await self._verified(headers, body)):
            return UNVERIFIED
        try:
            activity = ActivityTypeAdapter.validate_python(sent)
            said = read_activity(activity)
        except ValueError:
            return Answer(400, '{"error": "That is no activity that this bot knows."}')
        if not is_from_tenant(activity, self._section.tenant_id):
            logger.warning("Refused an activity that is not from Teams in the tenant teams.tenant_id.")
            return Answer(403, '{"error": "This bot serves Teams in another tenant."}')
        if not said:
            return Answer(200)
        if said.press and not is_listed(self._engine.settings, said.place):
            return _notice(refusal(said.place))
        await accept(self._engine, f"{activity.conversation.id} {activity.id}", said)
        return _notice("Received.") if said.press else Answer(200)

    async def show(self, place: Place, card: Card, posted: str | None) -> str:
        assert place.service_url
        assert place.thread
        client = Client(ClientOptions(token=self.token), _http=self._pool(place.service_url))
        conversations = ApiClient(place.service_url, client, cloud=self._cloud).conversations
        attachment = Attachment(content_type=CONTENT_TYPE, content=adaptive_card(card))
        message = MessageActivityInput(attachments=[attachment])
        try:
            if posted:
                await conversations.update_activity(place.thread, posted, message)
                return posted
            return (await conversations.create_activity(place.thread, message)).id
        except httpx.HTTPStatusError as error:
            raise self._failure(error.response, is_edit=bool(posted)) from None
        except httpx.HTTPError as error:
            raise Unavailable(f"Teams did not answer ({error!r}).") from None

    def pace(self, place: Place, is_edit: bool) -> tuple[str, float]:
        return place.room, SECONDS_BETWEEN

    async def token(self) -> str:
        if time.monotonic() >= self._token_until:
            granted = await self._sign_in()
            self._token = granted.json()["access_token"]
            self._token_until = time.monotonic() + float(granted.json()["expires_in"]) - 300
            self._engine.settings.masker.add(self._token)
        return self._token

    async def aclose(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    async def _sign_in(self) -> httpx.Response:
        url = f"{self._cloud.login_endpoint.rstrip('/')}/{self._section.tenant_id}/oauth2/v2.0/token"
        form = {"client_id": self._section.app_id, "client_secret": self._secret}
        try:
            answer = await self._pool(url).post(
                url, data={**form, "grant_type": "client_credentials", "scope": self._cloud.bot_scope}
            )
            if answer.status_code in (400, 401):
                raise UsageError(
                    f"Microsoft refused the bot's sign-in. Check {SECRET_VARIABLE}, which may have "
                    "expired, and teams.app_id and teams.tenant_id."
                )
            return answer.raise_for_status()
        except httpx.HTTPError as error:
            raise Unavailable(f"The bot could not sign in at {url} ({type(error).__name__}).") from None

    async def _verified(self, headers: Mapping[str, str], body: bytes) -> object:
        """The body, if its token is good."""
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        try:
            sent = json.loads(body)
            # Our own token goes to this address, and the SDK checks it only when it is given one.
            if not (isinstance(sent, dict) and isinstance(url := sent.get("serviceUrl"), str) and url):
                return None
            # It blocks while it fetches keys, though it is a coroutine.
            await asyncio.to_thread(lambda: asyncio.run(self._validator.validate_token(token, url)))
        except jwt.PyJWKClientConnectionError as error:
            raise Unavailable(f"The keys that sign Teams' tokens could not be fetched: {error}") from None
        except (ValueError, RecursionError, jwt.PyJWTError):
            return None
        return sent

    def _pool(self, url: str) -> httpx.AsyncClient:
        environment = self._engine.settings.environment
        if (proxy := environment.proxy_for(url)) not in self._pools:
            self._pools[proxy] = httpx.AsyncClient(
                proxy=proxy, verify=environment.ssl_context, trust_env=False, timeout=20
            )
        return self._pools[proxy]

    def _failure(self, response: httpx.Response, is_edit: bool) -> SmithError:
        if response.status_code == 429:
            return Throttled(response.headers.get("retry-after"))
        if response.status_code == 404 and is_edit:
            return MessageGone()
        if response.status_code == 401:
            self._token_until = 0
        return SmithError(f"Teams answered {response.status_code}: {' '.join(response.text.split())[:200]}")


def _notice(text: str) -> Answer:
    """Shown for a moment, to the one who pressed."""
    return Answer(200, AdaptiveCardActionMessageResponse(value=text).model_dump_json(by_alias=True))
