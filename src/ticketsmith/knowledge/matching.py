"""Match a query against the files. `signals.py` turns these matches into the ranker's inputs."""

from dataclasses import dataclass

import numpy as np

from ticketsmith.knowledge.arrays import Floats, Integers, totals
from ticketsmith.knowledge.corpus import Corpus, Postings
from ticketsmith.knowledge.documents import endings
from ticketsmith.knowledge.words import Field, terms


def rarity(postings: Postings, term_count: int, places: int) -> Floats:
    """BM25's inverse document frequency, for each term."""
    frequency = np.bincount(postings.term, minlength=term_count)
    odds: Floats = (places - frequency + 0.5).clip(min=0.5) / (frequency + 0.5)
    return np.log1p(odds)


@dataclass(frozen=True)
class Match:
    """What each occurrence of a query word is worth to its place, before the word's own weight."""

    postings: Postings
    worth: Floats
    size: int

    def score(self, weights: Floats) -> Floats:
        return totals(self.postings.place, self.worth * weights[self.postings.term], self.size)


def saturated(postings: Postings, counts: Floats, lengths: Floats, k: float = 1.2, b: float = 0.75) -> Match:
    """BM25's term frequency: repeats count for less and less, and for less in a long text."""
    length = lengths / max(lengths.sum() / max(np.count_nonzero(lengths), 1), 1)
    return Match(postings, counts / (counts + k * (1 - b + b * length[postings.place])), len(lengths))


def files_named(corpus: Corpus, mentions: list[str]) -> list[Integers]:
    """For each path or dotted module name, the files that share its longest ending."""
    guesses = [(number, guess) for number, mention in enumerate(mentions) for guess in _readings(mention)]
    found = corpus.in_documents(terms(Field.FILE, [guess for _, guess in guesses]))
    named = [np.zeros(0, np.int64)] * len(mentions)
    for guess in np.unique(found.term)[::-1]:
        named[guesses[guess][0]] = found.place[found.term == guess]
    return named


def _readings(mention: str) -> list[str]:
    """Best first: as a path, then as a module followed by names inside it."""
    mention = mention.lower()
    if "/" in mention:
        return [ending for ending in endings(mention)[-12:] if "/" in ending or "." in ending]
    parts = mention.split(".")[:12]
    return [mention, *("/".join(parts[:end]) for end in range(len(parts), 1, -1))]
