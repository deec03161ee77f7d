"""The scout's findings."""

from ticketsmith.agent.tools.report import Report


class Shortlist(Report):
    """Name the files that most likely need to change, best first."""

    paths: list[str]
