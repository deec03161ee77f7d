"""Cards and forms in Block Kit. Text goes in rich-text elements, where Slack reads no markup or mention."""

from collections.abc import Collection
from typing import Any

from ticketsmith.messaging.cards import LONGEST_ANSWER, Button, Card, Line

MOST_OPTIONS = 100
_STYLES = {"approve": {"style": "primary"}, "reject": {"style": "danger"}}

Json = dict[str, Any]


def blocks_of(card: Card) -> list[Json]:
    heading = {"type": "text", "text": card.heading, "style": {"bold": bool(card.lines)}}
    paragraphs = [
        {"type": "rich_text_section", "elements": [each]} for each in (heading, *map(_element, card.lines))
    ]
    buttons = [{"type": "actions", "elements": [_button(button) for button in card.buttons]}]
    return [{"type": "rich_text", "elements": paragraphs}, *(buttons if card.buttons else [])]


def ticket_form(projects: Collection[str], carried: str) -> Json:
    options = [{"text": _plain(name[:75]), "value": name} for name in projects]
    project: Json = {"type": "plain_text_input"}
    if 0 < len(options) <= MOST_OPTIONS:
        project = {"type": "static_select", "options": options, "initial_option": options[0]}
    ticket = {"type": "plain_text_input", "max_length": 100, "placeholder": _plain("#65 or SHOP-12")}
    fields = [_field("project", "Project", project), _field("ticket", "Ticket", ticket)]
    return _form("fix", "Work on a ticket", "Start", fields, carried)


def answer_form(title: str, carried: str) -> Json:
    words = {"type": "plain_text_input", "multiline": True, "max_length": LONGEST_ANSWER}
    return _form("answer", title, "Send", [_field("words", "Your words for the developer", words)], carried)


def entered(view: Json, name: str) -> str:
    """What a submitted form holds in one field."""
    field = view["state"]["values"][name][name]
    return str((field.get("selected_option") or field).get("value") or "").strip()


def _element(line: Line) -> Json:
    return (
        {"type": "link", "url": line.url, "text": line.text}
        if line.url
        else {"type": "text", "text": line.text}
    )


def _button(button: Button) -> Json:
    choice = button.press.choice
    return {
        "type": "button",
        "action_id": f"smith_{choice}",
        "text": _plain(button.label),
        "value": button.press.model_dump_json(),
        **_STYLES.get(choice, {}),
    }


def _form(name: str, title: str, submit: str, fields: list[Json], carried: str) -> Json:
    return {
        "type": "modal",
        "callback_id": name,
        "title": _plain(title),
        "submit": _plain(submit),
        "blocks": fields,
        "private_metadata": carried,
    }


def _field(name: str, label: str, element: Json) -> Json:
    return {
        "type": "input",
        "block_id": name,
        "label": _plain(label),
        "element": {**element, "action_id": name},
    }


def _plain(text: str) -> Json:
    return {"type": "plain_text", "text": text}
