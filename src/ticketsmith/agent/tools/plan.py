"""The developer's proposal, which the pipeline answers."""

from pydantic import Field

from ticketsmith.agent.tools.base import Call


class Plan(Call):
    """Propose the change. Edits are locked until it is approved."""

    summary: str = Field(min_length=1)
    steps: list[str]
    criteria: list[str] = Field(min_length=1)
    """Checkable outcomes that the ticket asks for."""
    risky: bool = False
    """Security, data migration or cross-cutting work."""
