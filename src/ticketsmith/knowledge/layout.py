"""What a file's place in the tree says about it, whatever the ticket."""

import numpy as np

from ticketsmith.knowledge.arrays import totals
from ticketsmith.knowledge.corpus import Corpus
from ticketsmith.knowledge.documents import Role

_DECLARATIONS = ("__init__.py", ".pyi", ".d.ts", ".h")


class Layout:
    def __init__(self, paths: list[str], corpus: Corpus) -> None:
        self.paths = paths
        numbers: dict[str, int] = {}
        self.folders = np.array(
            [numbers.setdefault(p.rpartition("/")[0], len(numbers)) for p in paths], np.int64
        )
        self.only_declares = np.array([path.endswith(_DECLARATIONS) for path in paths], float)
        sources = totals(self.folders, (corpus.roles == Role.SOURCE).astype(float), len(numbers))
        among_source = (sources / np.bincount(self.folders) > 0.5)[self.folders]
        # A file of an unknown kind that lies among source files is most likely a template or more code.
        maybe_code = (corpus.roles == Role.OTHER) & among_source
        self.is_not_code = np.where(maybe_code, 0.3, corpus.roles > Role.TEST)
