"""The `create_persona` tool. The conversation that offers it also runs it."""

from typing import ClassVar

from pydantic import Field

from ticketsmith.agent.tools.base import Risk, Tool

ITS_ONLY_USER = "alchemist"


class CreatePersona(Tool):
    """Save a persona, once the user has seen it and agreed. content: front matter, then prompt."""

    risk: ClassVar[Risk] = Risk.DESTRUCTIVE

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9_-]{0,39}$")
    content: str

    def _headline(self) -> str:
        return f"create persona {self.id}"
