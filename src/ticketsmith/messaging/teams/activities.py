"""Reads a verified activity."""

import html
import re

from microsoft_teams.api.activities import Activity
from microsoft_teams.api.activities.invoke.adaptive_card import AdaptiveCardInvokeActivity
from microsoft_teams.api.activities.message.message import MessageActivity

from ticketsmith.messaging.cards import Press
from ticketsmith.messaging.intake import Said
from ticketsmith.messaging.places import Place


def is_from_tenant(activity: Activity, tenant_id: str) -> bool:
    """A bot's other channels, such as Web Chat, bring valid tokens but let senders say who they are."""
    data = activity.channel_data
    tenant = activity.conversation.tenant_id or (data.tenant.id if data and data.tenant else None)
    return activity.channel_id == "msteams" and (tenant or "").lower() == tenant_id.lower()


def read_activity(activity: Activity) -> Said | None:
    """None unless a person wrote to the bot or pressed one of its buttons."""
    if not (person := activity.from_.aad_object_id) or activity.from_.role == "bot":
        return None
    if isinstance(activity, AdaptiveCardInvokeActivity):
        data = activity.value.action.data
        press, text = Press.model_validate_json(str(data.get("press"))), str(data.get("words", ""))
    elif isinstance(activity, MessageActivity):
        press, text = None, html.unescape(re.sub(r"<at>[^<]*+</at>", "", activity.text or ""))
    else:
        return None
    conversation = activity.conversation
    is_direct = conversation.conversation_type == "personal"
    place = Place(
        service="teams",
        room=person if is_direct else conversation.id.partition(";")[0],
        is_direct=is_direct,
        thread=conversation.id,
        service_url=activity.service_url,
    )
    return Said(place=place, person=person, name=activity.from_.name, text=text, press=press)
