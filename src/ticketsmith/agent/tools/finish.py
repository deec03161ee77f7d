"""The developer's word that the change is made. The pipeline answers with what its checks found."""

from ticketsmith.agent.tools.report import Report


class Finish(Report):
    """Submit the change for testing and review."""

    summary: str
    """What changed and why, for the pull request."""
