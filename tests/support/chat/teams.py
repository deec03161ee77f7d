"""Teams on loopback: the key server, the sign-in, the connector, and the activities that people cause."""

import html
import time
from functools import cache

import httpx2
import jwt
from aiohttp import web
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.chat.stand_in import ChatStandIn, Shown, nodes

APP_ID, TENANT = "aaaaaaaa-0000-0000-0000-000000000001", "bbbbbbbb-0000-0000-0000-000000000002"
SECRET, ACCESS_TOKEN = "client~0123456789", "granted-0123456789"


@cache
def key(_name):
    return rsa.generate_private_key(65537, 2048)


class Teams(ChatStandIn):
    name = "teams"
    member, colleague, stranger = (f"cccccccc-0000-0000-0000-00000000000{n}" for n in "123")
    channel, elsewhere = "19:listed@thread.tacv2", "19:other@thread.tacv2"

    def __init__(self):
        super().__init__()
        self.variables = {"TEAMS_CLIENT_SECRET": SECRET}
        self.sign_ins = 0

    @property
    def section(self):
        ours = {"app_id": APP_ID, "tenant_id": TENANT, "people": [self.member], "channels": [self.channel]}
        return {**ours, "login_url": self.origin, "keys_url": f"{self.origin}/keys"}

    def routes(self):
        activities = "/teams/v3/conversations/{conversation}/activities"
        return [
            web.get("/keys", self._keys),
            web.post(f"/{TENANT}/oauth2/v2.0/token", self._sign_in),
            web.post(activities, self._show),
            web.put(activities + "/{id}", self._show),
        ]

    # What people do.

    def say(self, text, by=member, where=channel, times=1):
        """With `where` None, in their own chat with the bot."""
        activity = self.message(text, by, where)
        for _ in range(times):
            self.post(activity).raise_for_status()

    def press(self, shown, label, words=None, by=member, where=None):
        action = next(part for part in nodes(shown.buttons[label]) if part.get("type") == "Action.Execute")
        fields = {
            part["id"]: words for part in nodes(shown.buttons[label]) if part.get("type") == "Input.Text"
        }
        value = {"action": {**action, "data": {**action["data"], **fields}}, "trigger": "manual"}
        room = where or shown.message.room
        activity = self._activity(by, None if room.startswith("a:") else room)
        answer = self.post({**activity, "type": "invoke", "name": "adaptiveCard/action", "value": value})
        assert answer.json()["statusCode"] == 200
        return answer.json()["value"]

    def message(self, text, by=member, where=channel):
        text = f"{'<at>Ticketsmith</at>&nbsp;' * bool(where)}{html.escape(text)}\n"
        return {**self._activity(by, where), "type": "message", "text": text}

    def post(self, activity, signer="published", **claims):
        usual = {"iss": "https://api.botframework.com", "aud": APP_ID, "serviceurl": f"{self.origin}/teams/"}
        claims = {**usual, "exp": int(time.time()) + 600, **claims}
        headers = {"Authorization": f"Bearer {jwt.encode(claims, key(signer), 'RS256', {'kid': 'one'})}"}
        url = f"{self.bot_url}/webhooks/teams"
        return httpx2.post(url, json=activity, headers=headers, trust_env=False, timeout=60)

    def _activity(self, by, where):
        conversation = {"id": f"{where};messageid=7", "conversationType": "channel"}
        if not where:
            conversation = {"id": f"a:{by}", "conversationType": "personal"}
        return {
            "id": str(next(self.ids)),
            "channelId": "msteams",
            "serviceUrl": f"{self.origin}/teams/",
            "from": {"id": f"29:{by}", "name": "Ada", "aadObjectId": by},
            "recipient": {"id": f"28:{APP_ID}", "name": "Ticketsmith"},
            "conversation": {**conversation, "tenantId": TENANT},
            "channelData": {"tenant": {"id": TENANT}},
        }

    # What the bot calls.

    async def _keys(self, _):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(key("published").public_key(), as_dict=True)
        return web.json_response({"keys": [{**public, "kid": "one", "use": "sig"}]})

    async def _sign_in(self, request):
        grant = {"grant_type": "client_credentials", "scope": "https://api.botframework.com/.default"}
        if dict(await request.post()) != {**grant, "client_id": APP_ID, "client_secret": SECRET}:
            return web.json_response({"error": "invalid_client"}, status=401)
        self.sign_ins += 1
        return web.json_response({"access_token": ACCESS_TOKEN, "expires_in": 3599, "token_type": "Bearer"})

    async def _show(self, request):
        from microsoft_teams.cards import AdaptiveCard

        self.insist(request.headers.get("Authorization") == f"Bearer {ACCESS_TOKEN}", "no token")
        if self.faults:
            status, headers = self.faults.pop(0)
            return web.Response(status=status, headers=headers, text="Not now")
        conversation, id = request.match_info["conversation"], request.match_info.get("id")
        room, _, thread = conversation.partition(";messageid=")
        if not (message := self.messages.get(id) if id else Shown(str(next(self.ids)), room, thread)):
            return web.json_response({"error": {"code": "ActivityNotFoundInConversation"}}, status=404)
        body = await request.json()
        card = body["attachments"][0]["content"]
        AdaptiveCard.model_validate(card)
        parts = list(nodes(card))
        self.insist(2 * len(await request.text()) < 80_000, "a message that is too big")
        self.insist(not (body.get("text") or any(part.get("entities") for part in nodes(body))), "a mention")
        self.insist(all(part.get("type") != "TextBlock" for part in parts), "text that is read as Markdown")
        text = "\n".join(part["text"] for part in parts if part.get("type") == "TextRun")
        links = [part["url"] for part in parts if "url" in part]
        self.keep(message, text, links, {action["title"]: action for action in card["actions"]})
        return web.json_response({"id": message.id}, status=200 if id else 201)
