"""The kind of call with which an agent says that it is done."""

from ticketsmith.agent.tools.base import Call


class Report(Call):
    """Accepted only as the last call of a reply in which nothing failed, so it cannot outrun the facts."""
