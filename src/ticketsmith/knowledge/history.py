"""Recent commits, searched like files: a ticket tends to need the files that similar commits changed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ticketsmith.knowledge.arrays import Floats, largest, relative, totals
from ticketsmith.knowledge.corpus import Corpus, Postings
from ticketsmith.knowledge.documents import Document, commit_document
from ticketsmith.knowledge.matching import rarity, saturated, summed
from ticketsmith.knowledge.shelf import key_of
from ticketsmith.knowledge.tree import Tree
from ticketsmith.knowledge.words import Field, terms
from ticketsmith.workspace.git import GitError

DEPTH = 3000
_FEWEST_COMMITS = 30
"""With fewer, the weights that were fitted without history are used."""
_SWEEPING = 30
"""A commit that changes more files than this says nothing about any of them."""
_LONGEST_MESSAGE = 600


async def list_commits(tree: Tree) -> list[str]:
    """Newest first. A first commit is left out, since it adds every file, and so is a shallow clone's."""
    limits = ("--min-parents=1", "--max-parents=1", f"--max-count={DEPTH}")
    try:
        return (await tree.git("rev-list", *limits, tree.commit or "HEAD", "--")).decode().split()
    except GitError:
        return []


def commit_key(tree: Tree, commit: str) -> int:
    return key_of(f"{commit} {tree.prefix}")


async def read_commits(tree: Tree, commits: list[str]) -> Iterator[Document]:
    listing = ("--name-only", "--no-renames", "--relative", "-r", "-z", "--always", "--format=%x00%x00%H %B")
    output = await tree.git("diff-tree", "--stdin", *listing, stdin="\n".join([*commits, ""]).encode())
    described = {}
    for entry in output.decode(errors="surrogateescape").split("\0\0"):
        heading, _, names = entry.strip("\0").partition("\0")
        commit, _, message = heading.partition(" ")
        paths = list(filter(None, names.removeprefix("\n").split("\0")))
        described[commit] = message[:_LONGEST_MESSAGE], paths if len(paths) <= _SWEEPING else []
    return (commit_document(commit_key(tree, c), *described.get(c, ("", []))) for c in commits)


class History:
    def __init__(self, commits: Corpus, paths: list[str], is_test: NDArray[np.bool]) -> None:
        self._commits, self._paths, self._is_test = commits, paths, is_test

    @property
    def is_telling(self) -> bool:
        return self._commits.size >= _FEWEST_COMMITS

    @cached_property
    def changed_lately(self) -> Floats:
        ages = np.arange(self._commits.size)
        return self._to_files(self._substance * 50 / (50 + ages)) ** 0.5

    @cached_property
    def changed_ever(self) -> Floats:
        return np.log1p(self._to_files(self._substance))

    def resembling(self, words: list[str], weights: Floats) -> tuple[Floats, Floats]:
        """For each file, how much the commits that changed it resemble these words: the closest, and all."""
        commits, changes = self._commits, self._changes
        found = commits.in_documents(terms(Field.BODY, words))
        weights = weights * rarity(found, len(words), commits.size) ** 0.5
        scores = relative(summed(found, saturated(found, found.main, commits.lengths), weights, commits.size))
        closest = largest(changes.term, scores[changes.place], len(self._paths))
        return closest, self._to_files((scores * self._substance) ** 3) ** (1 / 3)

    def changed_with(self, file: int) -> Floats:
        """For each other file, the share of this file's commits that changed it too."""
        commits = np.zeros(self._commits.size)
        commits[self._changes.place[self._changes.term == file]] = 1
        together = totals(self._changes.term, commits[self._changes.place], len(self._paths))
        own, together[file] = float(together[file]), 0
        return together / (own + 1)

    @cached_property
    def _changes(self) -> Postings:
        """Pairs of a file (the term) and a commit that changed it (the place)."""
        return self._commits.in_documents(terms(Field.FILE, self._paths if self._commits.size else []))

    @cached_property
    def _substance(self) -> Floats:
        """A commit that came with a test changed behaviour, as a ticket will. Others may only have tidied."""
        tests = totals(
            self._changes.place, self._is_test[self._changes.term].astype(float), self._commits.size
        )
        return np.where(tests > 0, 1.0, 0.4)

    def _to_files(self, commit_values: Floats) -> Floats:
        commits = self._changes.place
        shares = commit_values[commits] / np.sqrt(np.bincount(commits)[commits])
        return totals(self._changes.term, shares, len(self._paths))
