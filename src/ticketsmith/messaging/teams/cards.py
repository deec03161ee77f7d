"""A card as an Adaptive Card. Its text goes in text runs, where Teams reads no Markdown and no mention."""

from typing import Any

from ticketsmith.messaging.cards import LONGEST_ANSWER, Button, Card, Line

CONTENT_TYPE = "application/vnd.microsoft.card.adaptive"
_STYLES = {"approve": "positive", "reject": "destructive"}

Json = dict[str, Any]


def adaptive_card(card: Card) -> Json:
    heading = _paragraph(Line(text=card.heading), weight="Bolder" if card.lines else "Default")
    return {
        "type": "AdaptiveCard",
        "version": "1.5",
        "body": [heading, *map(_paragraph, card.lines)],
        "actions": [_action(button) for button in card.buttons],
        "msteams": {"width": "full"},
    }


def _paragraph(line: Line, **style: str) -> Json:
    link = (
        {"color": "Accent", "selectAction": {"type": "Action.OpenUrl", "url": line.url}} if line.url else {}
    )
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line.text, **style, **link}]}


def _action(button: Button) -> Json:
    choice = button.press.choice
    execute = {"type": "Action.Execute", "verb": choice, "data": {"press": button.press.model_dump_json()}}
    if choice != "answer":
        return {**execute, "title": button.label, "style": _STYLES.get(choice, "default")}
    field = {
        "type": "Input.Text",
        "id": "words",
        "label": button.label,
        "isMultiline": True,
        "isRequired": True,
        "errorMessage": "Write something first.",
        "maxLength": LONGEST_ANSWER,
    }
    form = {"type": "AdaptiveCard", "body": [field], "actions": [{**execute, "title": "Send"}]}
    return {"type": "Action.ShowCard", "title": button.label, "card": form}
