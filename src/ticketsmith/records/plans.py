"""What the developer means to do, and what reviewers made of the result."""

from typing import Literal

from ticketsmith.records import Record

_SAYS = {"agree": "notes", "suggest": "suggests", "object": "objects", "failed": "gave no answer"}


class Opinion(Record):
    specialist: str
    stance: Literal["agree", "suggest", "object", "failed"]
    points: tuple[str, ...] = ()

    @property
    def dissents(self) -> bool:
        return self.stance in ("object", "failed")

    @property
    def lines(self) -> list[str]:
        return [f"{self.specialist} {_SAYS[self.stance]}: {point}" for point in self.points]


class Plan(Record):
    summary: str
    steps: tuple[str, ...]
    criteria: tuple[str, ...]
    """What must be true afterwards. Reviewers refer to these by number, from 1."""
    risky: bool = False
    opinions: tuple[Opinion, ...] = ()
    """What specialists made of this very plan, if it was discussed."""

    @property
    def dissent(self) -> list[str]:
        return [line for opinion in self.opinions if opinion.dissents for line in opinion.lines]

    @property
    def advice(self) -> list[str]:
        return [line for opinion in self.opinions if not opinion.dissents for line in opinion.lines]


class Assessment(Record):
    """A reviewer's answer for one criterion."""

    number: int
    met: bool
    evidence: str


class Review(Record):
    verdict: Literal["approve", "request_changes", "inconclusive"]
    criteria: tuple[Assessment, ...] = ()
    findings: tuple[str, ...] = ()
    """For an inconclusive review, why there is no verdict."""
    model: str
    independent: bool
    """The model is of another family than the developer's."""
