"""The call with which one persona passes the conversation to another."""

from ticketsmith.agent.tools.report import Report


class Handoff(Report):
    """Pass the conversation to a persona that suits it better."""

    persona: str
    reason: str = ""

    def _headline(self) -> str:
        return f"hand over to {self.persona}"
