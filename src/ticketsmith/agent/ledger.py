"""Adds up what a run or a conversation has spent."""

from dataclasses import dataclass, field

from ticketsmith.events import Charged
from ticketsmith.records.charges import Budget, Tokens


@dataclass
class Ledger:
    lines: list[Charged] = field(default_factory=list)
    tokens: Tokens = field(default_factory=Tokens)
    known_usd: float = 0.0
    all_priced: bool = True

    @property
    def usd(self) -> float | None:
        return round(self.known_usd, 6) if self.all_priced else None

    def add(self, line: Charged) -> None:
        self.lines.append(line)
        self.tokens += line.charge.tokens
        self.known_usd += line.charge.usd or 0
        self.all_priced &= line.charge.usd is not None

    def exhausted(self, budget: Budget) -> str | None:
        """Which part of the budget has run out, if any."""
        if self.known_usd >= budget.usd:
            return f"${self.known_usd:.4g} is spent, of a budget of ${budget.usd:g}."
        if self.tokens.total >= budget.tokens:
            return f"{self.tokens.total:,} tokens are used, of a budget of {budget.tokens:,}."
        if len(self.lines) >= budget.calls:
            return f"All {budget.calls} model calls of the budget are made."
        return None
