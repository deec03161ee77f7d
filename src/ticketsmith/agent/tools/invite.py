"""Triage's choice of specialists."""

from ticketsmith.agent.tools.report import Report


class Invite(Report):
    """Name the specialists, most needed first."""

    specialists: list[str]
