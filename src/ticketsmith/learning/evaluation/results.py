"""What an evaluation found."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field

from ticketsmith.learning.statistics import sign_test
from ticketsmith.records import Record

SIGNIFICANT = 0.05


class Attempt(Record):
    task: str
    arm: str
    run: str
    resolved: bool | None
    """None when the task has no hidden tests here."""
    cost_usd: float | None
    tokens: int
    patch: str = Field(default="", exclude=True)


class Score(Record):
    name: str
    tasks: int
    resolved: int | None
    cost_usd: float | None
    tokens: int

    @classmethod
    def of(cls, name: str, attempts: Sequence[Attempt]) -> Self:
        verdicts, costs = [each.resolved for each in attempts], [each.cost_usd for each in attempts]
        return cls(
            name=name,
            tasks=len(attempts),
            resolved=None if None in verdicts else verdicts.count(True),
            cost_usd=None if None in costs else round(sum(filter(None, costs)), 6),
            tokens=sum(each.tokens for each in attempts),
        )


class Comparison(Record):
    arms: tuple[Score, ...]
    attempts: tuple[Attempt, ...]
    skipped: dict[str, str]
    """Tasks that could not be used, and why."""
    p_value: float | None
    conclusion: str

    @classmethod
    def of(
        cls, names: Sequence[str], rounds: Sequence[Sequence[Attempt]], skipped: dict[str, str], stop: str
    ) -> Self:
        """A round is one task, tried once by each arm."""
        arms = tuple(Score.of(name, [each[place] for each in rounds]) for place, name in enumerate(names))
        p_value, finding = None, "" if rounds else "No task could be used."
        if len(arms) == 2 and arms[0].resolved is not None and rounds:
            verdicts = [(first.resolved, second.resolved) for first, second in rounds]
            wins, losses = verdicts.count((True, False)), verdicts.count((False, True))
            p_value = round(sign_test(wins, losses), 4)
            better = f"{names[losses > wins]} is better" if p_value < SIGNIFICANT else "That could be chance"
            split = f"Tasks that only one resolved: {wins} for {names[0]}, {losses} for {names[1]}"
            finding = f"{split}. {better} (p = {p_value:.2g})."
        attempts = tuple(attempt for each in rounds for attempt in each)
        return cls(
            arms=arms,
            attempts=attempts,
            skipped=skipped,
            p_value=p_value,
            conclusion=f"{finding} {stop}".strip(),
        )
