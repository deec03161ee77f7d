"""One ticket held against one index: how likely each file, and each definition in it, is to need changing."""

from dataclasses import dataclass

import numpy as np

from ticketsmith.knowledge.documents import Role
from ticketsmith.knowledge.ranking import Weights, probabilities, weighted_sum
from ticketsmith.knowledge.signals import Signals
from ticketsmith.languages.syntax import Definition

_REASONS = {
    "named": "is named in the text",
    "in_trace": "is in the stack trace",
    "quoted": "holds quoted text",
    "similar_commits": "was changed by similar commits",
}


class Search:
    def __init__(self, signals: Signals, weights: Weights) -> None:
        self.signals, self._weights = signals, weights
        self.values = signals.of_files()
        scores = weighted_sum(self.values, weights["files"])
        indexed = np.flatnonzero(signals.corpus.roles < Role.COMMIT)
        self.chances = np.zeros(len(scores))
        self.chances[indexed] = probabilities(scores[indexed])
        self.order = indexed[np.argsort(-scores[indexed], kind="stable")]
        self.has_clue = np.any(
            [self.values[name] for name in ("ticket_in_body", "ticket_in_path", *_REASONS)], 0
        )
        """Whether anything in the ticket points at each file, beyond the file's size and past."""

    def definitions(self, file: int, definitions: list[Definition]) -> list[tuple[float, Definition]]:
        """Best first, each with its chance given that this is the right file."""
        values = self.signals.of_definitions(file, definitions)
        chances = probabilities(weighted_sum(values, self._weights["definitions"]))
        return sorted(zip(chances.tolist(), definitions, strict=True), key=lambda pair: -pair[0])

    def reason(self, file: int, definitions: list[Definition]) -> str:
        signals = self.signals
        reasons = [words for name, words in _REASONS.items() if self.values[name][file] >= 0.6]
        named = {d.name: None for d in definitions if signals.query.names.get(d.name, 0) > 0.5}
        if named:
            reasons.insert(0, f"defines {', '.join(list(named)[:3])}")
        shared = signals.body_by_file.term[signals.body_by_file.place == file]
        rarest = shared[np.argsort(-signals.ticket[shared], kind="stable")[:4]]
        if len(rarest):
            reasons.append(f"mentions {', '.join(signals.query.spellings[signals.words[w]] for w in rarest)}")
        return "; ".join(reasons) or "has a related path or history"


@dataclass(frozen=True)
class Symbol:
    name: str
    start: int
    end: int


@dataclass(frozen=True)
class Hit:
    path: str
    score: float
    """The estimated chance that this is the file to change."""
    symbols: list[Symbol]
    reason: str


@dataclass(frozen=True)
class Located:
    hits: list[Hit]
    confidence: float
    """The first hit's score, or 0 when nothing matched."""
    text: str = ""
    """What was searched for."""
