"""Turns Slack's messages, slash commands, buttons and forms into what was said."""

import html
import re

from slack_bolt.async_app import AsyncAck, AsyncApp
from slack_sdk.web.async_client import AsyncWebClient

from ticketsmith.errors import UsageError
from ticketsmith.messaging.cards import Press
from ticketsmith.messaging.intake import Said, accept
from ticketsmith.messaging.intents import choose_project, read_intent
from ticketsmith.messaging.places import Place, is_listed, refusal
from ticketsmith.messaging.slack.blocks import Json, answer_form, entered, ticket_form
from ticketsmith.pipeline.engine import Engine


class Listeners:
    def __init__(self, engine: Engine, client: AsyncWebClient) -> None:
        self._engine, self._client = engine, client

    def join(self, app: AsyncApp) -> None:
        app.event("app_mention")(self.on_message)
        app.event("message")(self.on_message)
        app.command(re.compile("/"))(self.on_command)
        app.action(re.compile("^smith_"))(self.on_button)
        app.view("fix")(self.on_ticket_form)
        app.view("answer")(self.on_answer_form)

    async def on_message(self, event: Json) -> None:
        is_for_us = event["type"] == "app_mention" or event.get("channel_type") == "im"
        is_new = event.get("subtype") in (None, "file_share", "thread_broadcast") and "edited" not in event
        if is_for_us and is_new and "user" in event and not event.get("bot_id"):
            said = self._said(event["channel"], event["user"], thread=event.get("thread_ts"))
            # Known by its time and not its event id, since one message can come as two events.
            await self._accept(f"{event['channel']} {event['ts']}", said, typed(event.get("text", "")))

    async def on_command(self, ack: AsyncAck, command: Json) -> None:
        said = self._said(command["channel_id"], command["user_id"], command.get("user_name"))
        if not is_listed(self._engine.settings, said.place):
            await ack(refusal(said.place))
        elif text := typed(command.get("text", "")).strip():
            await self._accept(command["trigger_id"], said, text)
            await ack("The answer goes to your direct messages with me." if said.place.is_direct else "")
        else:
            form = ticket_form(self._engine.settings.projects, said.model_dump_json())
            await self._client.views_open(trigger_id=command["trigger_id"], view=form)
            await ack()

    async def on_button(self, ack: AsyncAck, body: Json, action: Json) -> None:
        user, thread = body["user"], body.get("message", {}).get("thread_ts")
        press = Press.model_validate_json(action["value"])
        said = self._said(body["channel"]["id"], user["id"], user.get("username"), thread, press)
        if press.choice == "answer" and is_listed(self._engine.settings, said.place):
            form = answer_form(action["text"]["text"], said.model_dump_json())
            await self._client.views_open(trigger_id=body["trigger_id"], view=form)
        else:
            await self._accept(body["trigger_id"], said, "")
        await ack()

    async def on_ticket_form(self, ack: AsyncAck, view: Json) -> None:
        field = "project"
        try:
            project = choose_project(entered(view, field), self._engine.settings.projects)
            field = "ticket"
            key = read_intent(f"fix {entered(view, field)}").subject
        except UsageError as error:
            why = str(error) if field == "project" else "Give the ticket's key, such as #65 or SHOP-12."
            await ack(response_action="errors", errors={field: why})
            return
        await self._submit(ack, view, f"fix {key} in {project}")

    async def on_answer_form(self, ack: AsyncAck, view: Json) -> None:
        await self._submit(ack, view, entered(view, "words"))

    async def _submit(self, ack: AsyncAck, view: Json, text: str) -> None:
        await self._accept(view["id"], Said.model_validate_json(view["private_metadata"]), text)
        await ack()

    async def _accept(self, delivery: str, said: Said, text: str) -> None:
        await accept(self._engine, delivery, said.model_copy(update={"text": text}))

    def _said(
        self,
        channel: str,
        person: str,
        name: str | None = None,
        thread: str | None = None,
        press: Press | None = None,
    ) -> Said:
        """Outside the listed channels, a person is answered directly, where nobody else reads it."""
        place = Place(service="slack", room=channel, is_direct=False, thread=thread)
        if not is_listed(self._engine.settings, place):
            place = Place(service="slack", room=person, is_direct=True)
        return Said(place=place, person=person, name=name, press=press)


def typed(text: str) -> str:
    """The words as their author saw them, without the mention that called us."""
    text = re.sub(r"\A\s*<@[^<>]++>[:,]?|<@[^<>]++>\s*\Z", "", text)
    return html.unescape(re.sub(r"<((?:https?:|mailto:|[@#!])[^<>|]++)(?:\|([^<>]*+))?>", _as_shown, text))


def _as_shown(link: re.Match[str]) -> str:
    """Slack makes a link of `shop.io` by itself. One with a label of its own keeps both parts."""
    target, label = link.groups()
    if not label:
        return target
    if target.startswith("#"):
        return f"#{label}"
    return label if target.endswith(label) or target.startswith(("@", "!")) else f"{label} ({target})"
