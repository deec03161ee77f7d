"""The `slack:` and `teams:` sections of smith.yml."""

import re
from typing import Annotated, Literal
from urllib.parse import unquote

from pydantic import AfterValidator, Field

from ticketsmith.config.section import Section

_GUID = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def _an_id(pattern: str, example: str) -> AfterValidator:
    """Names are refused: anyone can take one that has been given up."""

    def check(written: str) -> str:
        plain = unquote(written).strip()
        if not re.fullmatch(pattern, plain, re.IGNORECASE):
            raise ValueError(f"give the id and not a name, as in {example}")
        return plain

    return AfterValidator(check)


Guid = Annotated[str, _an_id(_GUID, "0a1b2c3d-1111-2222-3333-444455556666")]
Address = Annotated[str, Field(pattern=r"^https?://\S+$")]


class SlackSettings(Section):
    people: tuple[Annotated[str, _an_id(r"[UW](?=.*\d)[A-Z\d]{7,}", "U012AB3CD")], ...] = ()
    """Member ids of those who may start, approve and see work, in direct messages with the app."""
    channels: tuple[Annotated[str, _an_id(r"[CG](?=.*\d)[A-Z\d]{7,}", "C012AB3CD")], ...] = ()
    """Ids of channels in which everyone may do so."""
    plan_approval: bool = True
    """A run waits for the Approve button before it edits."""
    api_url: Address = "https://slack.com/api/"
    """Where Slack's Web API is."""


class TeamsSettings(Section):
    app_id: Guid
    """The bot's Microsoft App ID."""
    tenant_id: Guid
    """Your directory's id. Messages from any other are refused."""
    people: tuple[Guid, ...] = ()
    """Entra object ids of those who may start, approve and see work, in their own chat with the bot."""
    channels: tuple[Annotated[str, _an_id(r"19:[^\s;]+@[\w.]+", "19:abc123@thread.tacv2")], ...] = ()
    """Ids of channels and group chats in which everyone may do so."""
    plan_approval: bool = True
    """A run waits for the Approve button before it edits."""
    cloud: Literal["public", "usgov", "usgovdod", "china"] = "public"
    """Which of Microsoft's clouds the tenant is in."""
    login_url: Address | None = None
    """Where the bot signs in, in place of the cloud's own address."""
    keys_url: Address | None = None
    """Where the keys that sign incoming tokens are, in place of the cloud's own address."""
