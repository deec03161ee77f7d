"""One ticket held against one index: how likely each file, and each definition in it, is to need changing."""

from dataclasses import dataclass

import numpy as np

from ticketsmith.knowledge.arrays import Floats
from ticketsmith.knowledge.documents import Role
from ticketsmith.knowledge.ranking import Weights, probabilities, weighted_sum
from ticketsmith.knowledge.signals import Signals
from ticketsmith.languages.syntax import Definition

MEANING_WEIGHT = 0.5
"""For the optional embeddings; `benchmarks/locate/meanings.py` compares values."""
_REASONS = {
    "named": "is named in the text",
    "in_trace": "is in the stack trace",
    "quoted": "holds quoted text",
    "closest_commit": "was changed by a similar commit",
    "meaning": "is near in meaning",
}


class Search:
    def __init__(self, signals: Signals, weights: Weights, nearness: Floats | None = None) -> None:
        self.signals, self.matches, self._weights = signals, signals.matches, weights
        self.values = signals.of_files()
        scores = weighted_sum(
            self.values, weights["files" if signals.history.is_telling else "files_without_history"]
        )
        self.values["meaning"] = np.zeros(len(scores))
        if nearness is not None:
            scores += MEANING_WEIGHT * nearness
            self.values["meaning"] = (nearness >= max(nearness.max(initial=0) - 0.5, 1)).astype(float)
        indexed = np.flatnonzero(self.matches.corpus.roles < Role.COMMIT)
        self.chances = np.zeros(len(scores))
        self.chances[indexed] = probabilities(scores[indexed])
        self.order = indexed[np.argsort(-scores[indexed], kind="stable")]
        self.has_clue = np.any([self.values[name] for name in ("ticket_words", *_REASONS)], axis=0)
        self.has_clue[self.matches.in_paths.place] = True
        """Whether anything in the ticket points at each file, beyond the file's size and past."""

    def definitions(self, file: int, definitions: list[Definition]) -> list[tuple[float, Definition]]:
        """Best first, each with its chance given that this is the right file."""
        values = self.signals.of_definitions(file, definitions)
        chances = probabilities(weighted_sum(values, self._weights["definitions"]))
        return sorted(zip(chances.tolist(), definitions, strict=True), key=lambda pair: -pair[0])

    def reason(self, file: int, definitions: list[Definition]) -> str:
        found = self.matches
        reasons = [words for name, words in _REASONS.items() if self.values[name][file] >= 0.5]
        if named := list({d.name: None for d in definitions if found.query.names.get(d.name, 0) > 0.5}):
            reasons.insert(0, f"defines {', '.join(named[:3])}")
        shared = found.body_by_file.term[found.body_by_file.place == file]
        rarest = shared[np.argsort(-(found.ticket * found.rarity)[shared], kind="stable")]
        spellings = dict.fromkeys(found.query.spellings[found.words[word]] for word in rarest)
        if others := [spelling for spelling in spellings if spelling not in named][:4]:
            reasons.append(f"mentions {', '.join(others)}")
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
