"""Where a conversation takes place, and whether the operator has allowed work there."""

from typing import Literal

from ticketsmith.config.messaging import SlackSettings, TeamsSettings
from ticketsmith.config.settings import Settings
from ticketsmith.records import Record

ServiceName = Literal["slack", "teams"]


class Place(Record):
    service: ServiceName
    room: str
    """What the operator would list: a channel's id, or for a direct conversation the person's."""
    is_direct: bool
    thread: str | None = None
    """Slack's thread, or Teams' conversation."""
    service_url: str | None = None


def section_of(settings: Settings, service: ServiceName) -> SlackSettings | TeamsSettings | None:
    return settings.slack if service == "slack" else settings.teams


def is_listed(settings: Settings, place: Place) -> bool:
    """Everyone in a place reads what is said there, so a listed person opens no channel by being in it."""
    section = section_of(settings, place.service)
    listed = (section.people if place.is_direct else section.channels) if section else ()
    return place.room.lower() in map(str.lower, listed)


def refusal(place: Place) -> str:
    who, key = ("you", "people") if place.is_direct else ("this conversation", "channels")
    return (
        f"Ticketsmith takes no requests from {who}. "
        f"Its operator can add {place.room} to {place.service}.{key} in smith.yml."
    )
