"""The ranker's inputs: for each signal, one number for every file, or for every definition of a file."""

from functools import cached_property

import numpy as np

from ticketsmith.knowledge.arrays import Floats, Integers, totals
from ticketsmith.knowledge.corpus import Corpus, Postings
from ticketsmith.knowledge.documents import Role
from ticketsmith.knowledge.history import History
from ticketsmith.knowledge.inversion import PHRASE_LENGTHS
from ticketsmith.knowledge.matching import Match, files_named, rarity, saturated
from ticketsmith.knowledge.query import Query
from ticketsmith.knowledge.words import Field, phrases, terms
from ticketsmith.languages.syntax import CALLABLES, Definition


class Signals:
    def __init__(self, corpus: Corpus, history: History, query: Query) -> None:
        self.corpus, self.history, self.query = corpus, history, query
        self.words = list({**query.title, **query.prose, **query.code})
        self.body = corpus.in_passages(terms(Field.BODY, self.words))
        self.body_by_file = corpus.by_document(self.body)
        self.rarity = rarity(self.body_by_file, len(self.words), int((corpus.roles < Role.COMMIT).sum()))
        self.title, self.prose, self.code = (
            np.array([part.get(word, 0.0) for word in self.words]) * self.rarity
            for part in (query.title, query.prose, query.code)
        )
        self.ticket = self.title + self.prose + 0.5 * self.code
        self.names = corpus.in_passages(terms(Field.NAME, self.words))
        self.frame_files = files_named(corpus, [frame.path for frame in query.frames])

    def of_files(self) -> dict[str, Floats]:
        corpus = self.corpus
        by_file = self.body_by_file
        body = saturated(by_file, by_file.main + by_file.aside, corpus.lengths, 2.0)
        by_name = corpus.by_document(self.names)
        names = saturated(by_name, by_name.main, corpus.passage_counts.astype(float), 1.0, 0.5)
        in_path = corpus.in_documents(terms(Field.PATH, self.words))
        path = Match(in_path, in_path.main.clip(max=1) + 0.5 * in_path.aside.clip(max=1), corpus.size)
        churn, recency = self.history.activity
        return {
            "is_test": (corpus.roles == Role.TEST).astype(float),
            "is_not_code": (corpus.roles > Role.TEST).astype(float),
            "size": self._scaled(np.log1p(corpus.lengths)),
            "title_in_body": self._scaled(body.score(self.title)),
            "ticket_in_body": self._scaled(body.score(self.ticket)),
            "title_in_names": self._scaled(names.score(self.title)),
            "title_in_path": self._scaled(path.score(self.title)),
            "ticket_in_path": self._scaled(path.score(self.ticket)),
            "best_passage": self._scaled(np.maximum.reduceat(self.passage_scores, corpus.first_passages)),
            "defines": np.log1p(self._by_file(self._defines(self.query.names))),
            "defines_title": np.log1p(self._by_file(self._defines(self.query.title_names))),
            "named": self._spread(files_named(corpus, self.query.paths)),
            "in_trace": self._spread(self.frame_files, decay=0.7),
            "quoted": self._scaled(self._by_file(self.quotes)),
            "similar_commits": self._scaled(self.history.resembling(self.words, self.ticket / self.rarity)),
            "churn": self._scaled(churn),
            "recency": self._scaled(recency),
        }

    def of_definitions(self, file: int, definitions: list[Definition]) -> dict[str, Floats]:
        first = self.corpus.first_passages[file] + 1
        own = slice(first, first + len(definitions))
        scores = self.passage_scores[own]
        return {
            "text": scores / max(scores.max(initial=0), 1e-9),
            "size": np.log1p(self.corpus.passage_lengths[own]) / 5,
            "callable": np.array([definition.kind in CALLABLES for definition in definitions], float),
            "named": np.array([self.query.names.get(definition.name, 0.0) for definition in definitions]),
        }

    @cached_property
    def passage_scores(self) -> Floats:
        lengths = self.corpus.passage_lengths
        body = saturated(self.body, self.body.main + self.body.aside, lengths, 1.2, 0.5)
        names = Match(
            self.names, self.names.main.clip(max=1) + 0.5 * self.names.aside.clip(max=1), len(lengths)
        )
        return body.score(self.ticket) + 0.5 * names.score(self.ticket)

    @cached_property
    def quotes(self) -> Floats:
        found = self.corpus.in_passages(np.unique(phrases(self.query.tokens, PHRASE_LENGTHS[-1])))
        return self._shared(found, np.ones(len(self.query.tokens)))

    def _defines(self, names: dict[str, float]) -> Floats:
        found = self.corpus.in_passages(terms(Field.SYMBOL, list(names)))
        found = found.where(self.corpus.roles[self.corpus.owners[found.place]] != Role.TEST)
        return self._shared(found, np.array(list(names.values())))

    def _shared(self, found: Postings, weights: Floats) -> Floats:
        """Each term's weight, divided among the passages that have it."""
        share = weights[found.term] / np.bincount(found.term)[found.term]
        return totals(found.place, share, len(self.corpus.owners))

    def _by_file(self, passage_values: Floats) -> Floats:
        return totals(self.corpus.owners, passage_values, self.corpus.size)

    def _spread(self, groups: list[Integers], decay: float = 1.0) -> Floats:
        values = np.zeros(self.corpus.size)
        for number, files in enumerate(group for group in groups if len(group)):
            values[files] = np.maximum(values[files], decay**number / len(files))
        return values

    def _scaled(self, values: Floats) -> Floats:
        """Relative to the best source file, so that one weight suits any repository and any ticket."""
        best = values[self.corpus.roles == Role.SOURCE].max(initial=0)
        return values / max(best, values.max(initial=0) / 2, 1e-9)
