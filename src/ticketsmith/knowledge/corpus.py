"""Several segments seen as one collection, with only the documents of one tree or one history in view."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from ticketsmith.knowledge.arrays import Floats, Integers, run_starts, spans, totals
from ticketsmith.knowledge.documents import Role
from ticketsmith.knowledge.shelf import Part
from ticketsmith.knowledge.words import Terms


@dataclass(frozen=True)
class Postings:
    """One entry for each term and place (a passage or a document) in which it occurs."""

    term: Integers
    """The position among the terms that were asked for."""
    place: Integers
    main: Floats
    aside: Floats

    def where(self, keep: Any) -> "Postings":
        return Postings(self.term[keep], self.place[keep], self.main[keep], self.aside[keep])


class Corpus:
    """Passages are numbered by document, so the numbers do not depend on how the cache happens to be cut."""

    def __init__(self, parts: list[Part], size: int) -> None:
        self.size = size
        self.roles = np.full(size, Role.BINARY, np.uint8)
        self.passage_counts = np.ones(size, np.int64)
        self._homes = np.zeros((size, 2), np.int64)
        self._segments = [part.segment for part in parts]
        for number, part in enumerate(parts):
            held = np.flatnonzero(part.positions >= 0)
            documents = part.positions[held]
            self.roles[documents] = part.segment.roles[held]
            self.passage_counts[documents] = part.segment.passage_counts[held]
            self._homes[documents, 0], self._homes[documents, 1] = number, held
        self.first_passages = np.cumsum(self.passage_counts) - self.passage_counts
        self.owners = np.repeat(np.arange(size), self.passage_counts)
        self.passage_lengths = np.zeros(len(self.owners))
        self._numberings = [self._number_passages(part) for part in parts]
        self.lengths = totals(self.owners, self.passage_lengths, size)

    def note(self, document: int) -> Any:
        segment, position = self._homes[document]
        return self._segments[segment].note(position)

    def passages_of(self, document: int) -> slice:
        """Those of its definitions, in their order."""
        first = self.first_passages[document]
        return slice(first + 1, first + self.passage_counts[document])

    def in_passages(self, terms: Terms) -> Postings:
        columns = [[np.zeros(0, np.int64)] * 4]
        for segment, numbering in zip(self._segments, self._numberings, strict=True):
            if not len(segment.terms):
                continue
            at = np.searchsorted(segment.terms, terms).clip(max=len(segment.terms) - 1)
            asked = np.flatnonzero(segment.terms[at] == terms)
            if not len(asked):
                continue
            starts = segment.term_starts[at[asked]].astype(np.int64)
            counts = segment.term_starts[at[asked] + 1] - starts
            rows = spans(starts, counts)
            places = numbering[segment.passages[rows]]
            in_view = places >= 0
            rows = rows[in_view]
            columns.append(
                [asked.repeat(counts)[in_view], places[in_view], segment.main[rows], segment.aside[rows]]  # type: ignore[list-item]
            )
        term, place, main, aside = map(np.concatenate, zip(*columns, strict=True))
        return Postings(term, place, main.astype(float), aside.astype(float))

    def by_document(self, postings: Postings) -> Postings:
        owners = self.owners[postings.place]
        starts = run_starts(postings.term * self.size + owners)
        main, aside = np.add.reduceat(postings.main, starts), np.add.reduceat(postings.aside, starts)
        return Postings(postings.term[starts], owners[starts], main, aside)

    def in_documents(self, terms: Terms) -> Postings:
        return self.by_document(self.in_passages(terms))

    def _number_passages(self, part: Part) -> Integers:
        counts = part.segment.passage_counts.astype(np.int64)
        in_view = np.repeat(part.positions >= 0, counts)
        numbering = np.where(in_view, spans(self.first_passages[part.positions], counts), -1)
        self.passage_lengths[numbering[in_view]] = part.segment.lengths[in_view]
        return numbering
