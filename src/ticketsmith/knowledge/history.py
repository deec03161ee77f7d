"""Recent commits, searched like files: a ticket tends to need the files that similar commits changed."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from ticketsmith.knowledge.arrays import Floats, relative, totals
from ticketsmith.knowledge.corpus import Corpus, Postings
from ticketsmith.knowledge.documents import Document, commit_document
from ticketsmith.knowledge.matching import rarity, saturated
from ticketsmith.knowledge.shelf import key_of
from ticketsmith.knowledge.tree import Tree
from ticketsmith.knowledge.words import Field, terms
from ticketsmith.workspace.git import GitError

DEPTH = 3000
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
    def __init__(self, commits: Corpus, paths: list[str]) -> None:
        self._commits, self._paths = commits, paths

    @cached_property
    def activity(self) -> tuple[Floats, Floats]:
        """For each file, how often it has changed, and how often lately."""
        ages = np.arange(self._commits.size)
        return np.log1p(self._to_files(np.ones(len(ages)))), np.log1p(self._to_files(100 / (100 + ages)))

    def resembling(self, words: list[str], weights: Floats) -> Floats:
        """For each file, how much the commits that changed it resemble these words."""
        found = self._commits.in_documents(terms(Field.BODY, words))
        match = saturated(found, found.main, self._commits.lengths)
        scores = match.score(weights * rarity(found, len(words), self._commits.size))
        return np.sqrt(self._to_files(relative(scores) ** 4))

    def changed_with(self, file: int) -> Floats:
        """For each file, the share of this file's commits that changed it too."""
        commits = np.zeros(self._commits.size)
        commits[self._changes.place[self._changes.term == file]] = 1
        together = totals(self._changes.term, commits[self._changes.place], len(self._paths))
        return together / float(together[file] + 1)

    @cached_property
    def _changes(self) -> Postings:
        """Pairs of a file (the term) and a commit that changed it (the place)."""
        return self._commits.in_documents(terms(Field.FILE, self._paths if self._commits.size else []))

    def _to_files(self, commit_values: Floats) -> Floats:
        commits = self._changes.place
        shares = commit_values[commits] / np.sqrt(np.bincount(commits)[commits])
        return totals(self._changes.term, shares, len(self._paths))
