"""Divides source files into modules, and stacks the modules by their imports."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Mapping

from ticketsmith.knowledge.views.records import Module

MOST_MODULES = 50
_SMALL_MODULE = 25
_FLAT = 3
"""With no more folders than this, files say more than folders do."""
ROOT = "."


class Layout:
    def __init__(self, imports: Mapping[str, list[str]]) -> None:
        self.files = _divide(list(imports))
        """By module."""
        self.home = {path: module for module, paths in self.files.items() for path in paths}
        needs: dict[str, Counter[str]] = {module: Counter() for module in self.files}
        for path, imported in imports.items():
            needs[self.home[path]].update(
                sorted({self.home[other] for other in imported} - {self.home[path]})
            )
        layers = _stack(needs)
        self.modules = tuple(
            Module(
                path=name, files=len(paths), layer=layers[name], depends_on=dict(needs[name].most_common())
            )
            for name, paths in sorted(self.files.items())
        )


def _divide(paths: list[str]) -> dict[str, list[str]]:
    """Open the largest folder again and again, for as long as the result can be taken in."""
    modules: dict[str, list[str]] = {}
    closed = {ROOT: paths} if paths else {}
    while closed:
        folder = max(closed, key=lambda name: len(closed[name]))
        files = closed.pop(folder)
        parts = _children(folder, files)
        dominates = len(files) * 2 > len(paths)
        fits = len(modules) + len(closed) + len(parts) <= MOST_MODULES
        if len(parts) > 1 and not dominates and not (fits and len(files) > _SMALL_MODULE):
            modules[folder] = files
            continue
        if folder in parts:
            modules[folder] = parts.pop(folder)
        closed |= parts
    is_flat = len(modules) <= _FLAT and len(paths) <= MOST_MODULES
    # Go's files share a name space with their neighbours and import none of them.
    return {path: [path] for path in paths} if is_flat and not any(map(is_go, paths)) else modules


def is_go(path: str) -> bool:
    return path.endswith(".go")


def _children(folder: str, files: list[str]) -> dict[str, list[str]]:
    prefix = "" if folder == ROOT else f"{folder}/"
    parts = defaultdict(list)
    for path in files:
        child, slash, _ = path.removeprefix(prefix).partition("/")
        parts[posixpath.join(prefix, child) if slash else folder].append(path)
    return dict(parts)


def _stack(needs: Mapping[str, Counter[str]]) -> dict[str, int]:
    """Lay modules from the bottom up. In a cycle, the one that is needed most and needs least goes first."""
    layers: dict[str, int] = {}
    owes = {module: wanted.total() for module, wanted in needs.items()}
    owed = sum(needs.values(), Counter[str]())
    while owes:
        module = min(owes, key=lambda name: (owes[name] / (owed[name] + 1), name))
        del owes[module]
        layers[module] = 1 + max((layers[other] for other in needs[module] if other in layers), default=-1)
        owed.subtract(needs[module])
        for other in owes:
            owes[other] -= needs[other][module]
    return layers
