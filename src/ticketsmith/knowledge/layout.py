"""What a file's place in the tree says about it, whatever the ticket."""

from collections.abc import Hashable

import numpy as np

from ticketsmith.knowledge.arrays import Integers, totals
from ticketsmith.knowledge.corpus import Corpus
from ticketsmith.knowledge.documents import Role

_FRONTS = ("__init__.", "index.", "mod.")
_DECLARATIONS = ("__init__.py", ".pyi", ".d.ts", ".h")


class Layout:
    def __init__(self, paths: list[str], corpus: Corpus) -> None:
        self.paths = paths
        places = [path.rpartition("/") for path in paths]
        self.folders = _numbered([folder for folder, _, _ in places])
        self.names = _numbered([place if place[2].startswith(_FRONTS) else place[2] for place in places])
        """Files that go by the same name have the same number. A package's main file goes by its folder."""
        self.only_declares = np.array([path.endswith(_DECLARATIONS) for path in paths], float)
        sources = totals(self.folders, (corpus.roles == Role.SOURCE).astype(float), len(paths))
        among_source = 2 * sources[self.folders] > np.bincount(self.folders)[self.folders]
        # A file of an unknown kind that lies among source files is most likely a template or more code.
        maybe_code = (corpus.roles == Role.OTHER) & among_source
        self.is_not_code = np.where(maybe_code, 0.3, corpus.roles > Role.TEST)


def _numbered(values: list[Hashable]) -> Integers:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)
