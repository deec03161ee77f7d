"""The ranker's inputs: for each signal, a number for every file, or for every definition of one file.

Most are relative to the best source file, so that one set of weights suits any repository and any ticket.
"""

from functools import cached_property

import numpy as np

from ticketsmith.knowledge.arrays import Floats, Integers, relative, totals
from ticketsmith.knowledge.documents import Role, module_path
from ticketsmith.knowledge.history import History
from ticketsmith.knowledge.layout import Layout
from ticketsmith.knowledge.matching import Matches, saturated, summed
from ticketsmith.knowledge.words import words
from ticketsmith.languages.syntax import CALLABLES, Definition

HISTORY_SIGNALS = ("closest_commit", "similar_commits", "changed_lately", "changed_ever")
_LONG_FILE_TOKENS = 15_000


class Signals:
    def __init__(self, matches: Matches, layout: Layout, history: History) -> None:
        self.matches, self.layout, self.history = matches, layout, history
        self._corpus, self._query = matches.corpus, matches.query
        self._is_source = self._corpus.roles == Role.SOURCE

    def of_files(self) -> dict[str, Floats]:
        found, corpus = self.matches, self._corpus
        body = found.body_by_file
        in_comments = saturated(body, body.aside, corpus.lengths)
        frames = [files for files in found.frame_files if self._is_source[files].any()]
        closest_commit, similar_commits = self.history.resembling(
            found.words, found.ticket * found.rarity**0.5
        )
        subjects = self._shared_among(found.files_named(self._query.title_paths))
        signals = {
            "is_test": (corpus.roles == Role.TEST).astype(float),
            "is_not_code": self.layout.is_not_code,
            "is_subject": subjects * ~self._is_source,
            "only_declares": self.layout.only_declares,
            # A long file matches any ticket somewhere, so length counts against it.
            "length": np.sqrt(corpus.lengths / _LONG_FILE_TOKENS).clip(max=1.5),
            "definitions": np.log1p(corpus.passage_counts) / 4,
            "ticket_words": self._scaled(summed(body, self._concentration, found.ticket, corpus.size)),
            "title_in_comments": self._scaled(
                summed(body, in_comments, found.title * found.rarity, corpus.size)
            ),
            "ticket_in_passage": self._scaled(self._best_passage(found.ticket_in_passages)),
            "title_in_passage": self._scaled(self._best_passage(found.title_in_passages)),
            "file_name": self._file_name(),
            "defines": self._scaled(found.defined(self._query.names)),
            "named": self._shared_among(found.files_named(self._query.paths)),
            "in_trace": self._shared_among(frames[:3], decay=0.5),
            "quoted": np.log1p(self._best_passage(self._quoted)) / 2,
            "word_pairs": np.log1p(totals(corpus.owners, found.quoted(2), corpus.size)) / 2,
            "closest_commit": self._scaled(closest_commit),
            "similar_commits": self._scaled(similar_commits),
            "changed_lately": self._scaled(self.history.changed_lately),
            "changed_ever": self._scaled(self.history.changed_ever),
        }
        return signals | {"beside_leaders": self._beside_leaders(signals)}

    def of_definitions(self, file: int, definitions: list[Definition]) -> dict[str, Floats]:
        found, query = self.matches, self._query
        own = self._corpus.passages_of(file)
        frames = [f for f, files in zip(query.frames, found.frame_files, strict=True) if file in files][:8]
        text = relative(found.ticket_in_passages[own])
        owners = [definition.qualified_name.rpartition(".")[0] for definition in definitions]
        by_owner: dict[str, float] = {}
        for owner, value in zip(owners, text.tolist(), strict=True):
            by_owner[owner] = max(by_owner.get(owner, 0), value)

        def is_at(definition: Definition, name: str, line: int | None) -> bool:
            return name == definition.name if name else definition.start <= (line or 0) <= definition.end

        return {
            "ticket_words": text,
            "callable": np.array([definition.kind in CALLABLES for definition in definitions], float),
            "named": np.array([query.names.get(d.name, 0.0) for d in definitions]) ** 0.5,
            "owner_named": np.array([query.names.get(owner.rpartition(".")[2], 0.0) for owner in owners])
            ** 0.5,
            "best_member": np.array([by_owner.get(d.qualified_name, 0.0) for d in definitions]),
            "in_trace": np.array([any(is_at(d, f.name, f.line) for f in frames) for d in definitions], float),
            "quoted": np.log1p(self._quoted[own]) / 2,
        }

    def _beside_leaders(self, signals: dict[str, Floats]) -> Floats:
        """A fault often lies one step from where the ticket's words are: in the next file of the folder."""
        folders, size = self.layout.folders, self._corpus.size
        names = ("ticket_words", "ticket_in_passage", "title_in_passage", "defines", "file_name", "quoted")
        odds = np.exp(1.5 * np.sum([signals[name] for name in names], axis=0)) * self._is_source
        lead = odds / max(odds.sum(), 1)
        neighbours = (totals(folders, lead, size)[folders] - lead).clip(min=0)
        crowd = totals(folders, self._is_source.astype(float), size)[folders]
        beside: Floats = np.sqrt(neighbours / (1 + crowd / 20))
        return beside

    @cached_property
    def _concentration(self) -> Floats:
        """How much more of a word a file has than its share of the source would give it."""
        body, lengths = self.matches.body_by_file, self._corpus.lengths
        counts = body.main + body.aside
        in_source = totals(body.term, counts * self._is_source[body.place], len(self.matches.words))
        share_of_word = counts / (in_source[body.term] + counts * ~self._is_source[body.place] + 1)
        share_of_source = lengths[body.place] / max(lengths[self._is_source].sum(), lengths.max(initial=1))
        concentration: Floats = np.log1p(share_of_word / (share_of_source + 0.002))
        return concentration

    @cached_property
    def _quoted(self) -> Floats:
        return self.matches.quoted(4)

    def _file_name(self) -> Floats:
        """How much of each file's name is in the ticket."""
        paths, ticket, names = self.matches.in_paths, self._query.words, self.layout.names
        values, named = np.zeros(self._corpus.size), paths.place[paths.main > 0]
        # Thousands of files may have one name, so each name is looked at once.
        for name, file in dict(zip(names[named].tolist(), named.tolist(), strict=True)).items():
            *pieces, whole = words(module_path(self.layout.paths[file]).rpartition("/")[2]) or [""]
            values[name] = whole in ticket or sum(piece in ticket for piece in pieces) / max(len(pieces), 1)
        return values[names]

    def _best_passage(self, values: Floats) -> Floats:
        return np.maximum.reduceat(values, self._corpus.first_passages)

    def _shared_among(self, groups: list[Integers], decay: float = 1.0) -> Floats:
        values = np.zeros(self._corpus.size)
        for number, files in enumerate(group for group in groups if len(group)):
            values[files] = np.maximum(values[files], decay**number / len(files))
        return values

    def _scaled(self, values: Floats) -> Floats:
        best = float(values[self._is_source].max(initial=0))
        return values / max(best, float(values.max(initial=0)) / 1.5, 1e-9)
