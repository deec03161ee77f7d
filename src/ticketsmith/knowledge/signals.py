"""The ranker's inputs: for each signal, a number for every file, or for every definition of one file.

Most are relative to the best source file, so that one set of weights suits any repository and any ticket.
"""

from functools import cached_property, lru_cache

import numpy as np

from ticketsmith.knowledge.arrays import Floats, Integers, largest, relative, totals
from ticketsmith.knowledge.documents import Role, module_path
from ticketsmith.knowledge.history import History
from ticketsmith.knowledge.layout import Layout
from ticketsmith.knowledge.matching import Matches, saturated, summed
from ticketsmith.knowledge.words import Field, terms, whole_words, words
from ticketsmith.languages.syntax import CALLABLES, Definition

HISTORY_SIGNALS = ("closest_commit", "similar_commits", "changed_lately")
_LEADERS = 20


class Signals:
    def __init__(self, matches: Matches, layout: Layout, history: History) -> None:
        self.matches, self.layout, self.history = matches, layout, history
        self._corpus, self._query = matches.corpus, matches.query
        self._is_source = self._corpus.roles == Role.SOURCE

    def of_files(self) -> dict[str, Floats]:
        found, corpus = self.matches, self._corpus
        body, paths = found.body_by_file, found.in_paths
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
            "ticket_words": self._scaled(summed(body, self._concentration, found.ticket, corpus.size)),
            "title_words": self._scaled(summed(body, self._concentration, found.title, corpus.size)),
            "title_in_comments": self._scaled(
                summed(body, in_comments, found.title * found.rarity, corpus.size)
            ),
            "ticket_in_passage": self._scaled(self._best_passage(found.ticket_in_passages)),
            "title_in_passage": self._scaled(self._best_passage(found.title_in_passages)),
            "file_name": self._file_name(),
            "folder_names": self._scaled(summed(paths, paths.aside.clip(max=1), found.ticket, corpus.size)),
            "defines": self._scaled(found.defined(self._query.names)),
            "named": self._shared_among(found.files_named(self._query.paths)),
            "in_trace": self._shared_among(frames[:3], decay=0.5),
            "quoted": np.log1p(self._best_passage(self._quoted)) / 2,
            "word_pairs": np.log1p(totals(corpus.owners, found.quoted(2), corpus.size)) / 2,
            "closest_commit": self._scaled(closest_commit),
            "similar_commits": self._scaled(similar_commits),
            "changed_lately": self._scaled(self.history.changed_lately),
        }
        return signals | self._near_the_leaders(signals)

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
            "title_words": relative(found.title_in_passages[own]),
            "size": np.log1p(self._corpus.passage_lengths[own]) / 5,
            "callable": np.array([definition.kind in CALLABLES for definition in definitions], float),
            "named": np.array([query.names.get(d.name, 0.0) for d in definitions]) ** 0.5,
            "owner_named": np.array([query.names.get(owner.rpartition(".")[2], 0.0) for owner in owners])
            ** 0.5,
            "best_member": np.array([by_owner.get(d.qualified_name, 0.0) for d in definitions]),
            "in_trace": np.array([any(is_at(d, f.name, f.line) for f in frames) for d in definitions], float),
            "quoted": np.log1p(self._quoted[own]) / 2,
        }

    def _near_the_leaders(self, signals: dict[str, Floats]) -> dict[str, Floats]:
        """A fault often lies one step from where the ticket's words are: in a callee, or in the next file."""
        corpus, folders = self._corpus, self.layout.folders
        names = ("ticket_words", "ticket_in_passage", "title_in_passage", "defines", "file_name", "quoted")
        odds = np.exp(1.5 * np.sum([signals[name] for name in names], axis=0)) * self._is_source
        lead = odds / max(odds.sum(), 1)
        passages = relative(self.matches.ticket_in_passages * self._is_source[corpus.owners]) ** 4
        callers = passages * relative(lead)[corpus.owners] ** 0.5
        return {
            "beside_leaders": (totals(folders, lead, corpus.size)[folders] - lead).clip(min=0) ** 0.5,
            "called_by_leaders": self._scaled(
                self._called(np.argsort(-lead, kind="stable")[:_LEADERS], callers)
            ),
        }

    def _called(self, files: Integers, callers: Floats) -> Floats:
        """For each of these files, how much the calling passages of other files use its most used name."""
        corpus = self._corpus
        defined = [
            (file, name)
            for file in files
            for name in dict.fromkeys(fields[0] for fields in (corpus.note(file) or [[]])[0])
            if len(name) > 5
        ]
        names, which = np.unique(terms(Field.BODY, whole_words([n for _, n in defined])), return_inverse=True)
        definers = np.array([file for file, _ in defined], np.int64)
        uses = corpus.in_passages(names)
        uses = uses.where(uses.main > 0)
        outside = ~np.isin(
            uses.term * corpus.size + corpus.owners[uses.place], which * corpus.size + definers
        )
        called = totals(uses.term, callers[uses.place] * outside, len(names))
        called /= (np.bincount(uses.term, minlength=len(names)) + 3) ** 0.5 * np.bincount(which)
        return largest(definers, called[which], corpus.size)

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
        values, ticket = np.zeros(self._corpus.size), self._query.words
        for file in set(self.matches.in_paths.place[self.matches.in_paths.main > 0].tolist()):
            path = self.layout.paths[file]
            *pieces, whole = _name_words(module_path(path).rpartition("/")[2]) or [""]
            values[file] = whole in ticket or sum(piece in ticket for piece in pieces) / max(len(pieces), 1)
        return values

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


_name_words = lru_cache(maxsize=10_000)(words)
