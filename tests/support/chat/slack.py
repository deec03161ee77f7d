"""Slack on loopback: the Web API, socket mode, and what it sends when people type and press."""

import hashlib
import hmac
import html
import json
import time
from urllib.parse import urlencode

import httpx2
from aiohttp import web
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View

from tests.support.chat.stand_in import ChatStandIn, Shown, nodes
from tests.support.gitea import eventually

BOT_TOKEN, APP_TOKEN, SECRET = "stand-in-bot-0123456789", "stand-in-app-0123456789", "signing-0123456789"


class Slack(ChatStandIn):
    name = "slack"
    member, colleague, stranger = "U0000ADA1", "U0000BOB2", "U0000EVE3"
    channel, elsewhere = "C00LISTED1", "C000OTHER2"

    def __init__(self):
        super().__init__()
        self.variables = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_SIGNING_SECRET": SECRET}
        self.forms, self.socket, self.connections, self._acknowledged = [], None, 0, {}

    @property
    def section(self):
        return {"api_url": f"{self.origin}/api/", "people": [self.member], "channels": [self.channel]}

    def routes(self):
        return [web.post("/api/{method}", self._call), web.get("/socket", self._open_socket)]

    # What people do.

    def say(self, text, by=member, where=channel, times=1, **more):
        """With `where` None, in a direct message."""
        kind = {"type": "app_mention"} if where else {"type": "message", "channel_type": "im"}
        text = f"{'<@U000SMITH0> ' * bool(where)}{html.escape(text, False)}"
        event = {**kind, "user": by, "text": text, "channel": where or f"D{by}", "ts": self._time(), **more}
        for _ in range(times):
            body = {"type": "event_callback", "team_id": "T1", "event_id": self._time(), "event": event}
            self._send("events_api", body)

    def command(self, text, by=member, where=channel):
        names = {"user_id": by, "user_name": "ada", "channel_id": where, "team_id": "T1"}
        return self._send("slash_commands", {"command": "/smith", "text": text, **names, **self._trigger()})

    def press(self, shown, label, words=None, by=member, where=None):
        body = {
            "type": "block_actions",
            "channel": {"id": where or shown.message.room},
            "message": {"ts": shown.message.id},
            "actions": [shown.buttons[label]],
        }
        self._send("interactive", {**body, **self._person(by), **self._trigger()})
        if words:
            self.submit(by, words=words)

    def submit(self, by=member, **entries):
        form, values = self.forms[-1], {}
        for block in form["blocks"]:
            entry, element = {"value": entries[block["block_id"]]}, block["element"]
            held = {"selected_option": entry} if element["type"] == "static_select" else entry
            values[block["block_id"]] = {element["action_id"]: {"type": element["type"], **held}}
        view = {**form, "id": f"V{len(self.forms)}", "state": {"values": values}}
        return self._send("interactive", {"type": "view_submission", "view": view, **self._person(by)})

    def post(self, content, content_type="application/json", secret=SECRET, age=0):
        stamp = str(int(time.time()) - age)
        digest = hmac.new(secret.encode(), f"v0:{stamp}:{content}".encode(), hashlib.sha256).hexdigest()
        signed = {"X-Slack-Request-Timestamp": stamp, "X-Slack-Signature": f"v0={digest}"}
        headers = {**signed, "Content-Type": content_type}
        url = f"{self.bot_url}/webhooks/slack"
        return httpx2.post(url, content=content, headers=headers, trust_env=False, timeout=60)

    def use_socket_mode(self):
        self.variables = {"SLACK_BOT_TOKEN": BOT_TOKEN, "SLACK_APP_TOKEN": APP_TOKEN}

    def ask_to_reconnect(self):
        before = self.connections
        self.run(self.socket.send_json({"type": "disconnect", "reason": "refresh_requested"}))
        eventually(lambda: self.connections > before)

    def _send(self, kind, body):
        """Gives the text of the acknowledgement."""
        if "SLACK_APP_TOKEN" in self.variables:
            envelope = self._time()
            self.run(self.socket.send_json({"type": kind, "envelope_id": envelope, "payload": body}))
            return json.dumps(eventually(lambda: self._acknowledged.get(envelope)).get("payload"))
        if kind == "events_api":
            answer = self.post(json.dumps(body))
        else:
            form = body if kind == "slash_commands" else {"payload": json.dumps(body)}
            answer = self.post(urlencode(form), "application/x-www-form-urlencoded")
        return answer.raise_for_status().text

    def _time(self):
        return f"1798000000.{next(self.ids):06}"

    def _trigger(self):
        return {"trigger_id": f"trigger-{next(self.ids)}"}

    def _person(self, by):
        return {"user": {"id": by, "username": "ada", "team_id": "T1"}, "team": {"id": "T1"}}

    # What the app calls.

    async def _call(self, request):
        method = request.match_info["method"]
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return web.json_response({"ok": False, "error": "invalid_auth"})
        if method.startswith("chat.") and self.faults:
            status, headers = self.faults.pop(0)
            return web.Response(status=status, headers=headers, text="Not now")
        body = await request.json() if request.content_type == "application/json" else {}
        answer = getattr(self, f"_{method.replace('.', '_').lower()}")(body)
        return web.json_response({"ok": "error" not in answer, **answer})

    def _auth_test(self, _):
        return {"team_id": "T1", "user_id": "U000SMITH0", "bot_id": "B1"}

    def _apps_connections_open(self, _):
        return {"url": f"{self.origin.replace('http', 'ws')}/socket"}

    def _chat_postmessage(self, body):
        room = f"D{body['channel']}" if body["channel"].startswith("U") else body["channel"]
        return self._show(Shown(self._time(), room, body.get("thread_ts")), body)

    def _chat_update(self, body):
        message = self.messages.get(body["ts"])
        is_there = message and message.room == body["channel"]
        return self._show(message, body) if is_there else {"error": "message_not_found"}

    def _views_open(self, body):
        View(**body["view"]).validate_json()
        self.forms.append(body["view"])
        return {}

    def _show(self, message, body):
        parts = list(nodes(body["blocks"]))
        for block in Block.parse_all(body["blocks"]):
            block.validate_json()
        self.insist("<" not in body["text"] and body["parse"] == "none", "a notification that could ping")
        kinds = {part["type"] for part in parts if "type" in part}
        self.insist(not kinds & {"mrkdwn", "markdown", "broadcast", "user"}, "a block that could ping")
        texts = [part["text"] for part in parts if part.get("type") in ("text", "link")]
        self.insist(all(texts), "an empty text")
        links = [part["url"] for part in parts if "url" in part]
        buttons = {part["text"]["text"]: part for part in parts if part.get("type") == "button"}
        self.keep(message, "\n".join(texts), links, buttons)
        return {"channel": message.room, "ts": message.id}

    async def _open_socket(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello"})
        self.socket = socket
        self.connections += 1
        async for message in socket:
            self._acknowledged[message.json()["envelope_id"]] = message.json()
        return socket
