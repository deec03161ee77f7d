"""Lays out a repository's modules in rows, each above those that it imports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from posixpath import commonpath

from ticketsmith.knowledge.views.records import Module

MOST_MODULES, MOST_ARROWS, IN_A_ROW = 20, 2, 5
WIDTH, HEIGHT, ACROSS, DOWN = 148, 44, 168, 72
LABEL = 19


@dataclass(frozen=True)
class Box:
    module: Module
    label: str
    x: int
    y: int


@dataclass(frozen=True)
class Diagram:
    width: int
    height: int
    boxes: list[Box]
    arrows: list[str]
    """SVG paths."""
    left_out: int
    box_width: int = WIDTH
    box_height: int = HEIGHT


def draw(modules: Sequence[Module]) -> Diagram:
    """Those that have the most to do with the others."""
    ties = Counter[str]()
    for module in modules:
        ties.update({module.path: sum(module.depends_on.values())})
        ties.update(module.depends_on)
    shown = sorted(modules, key=lambda module: (-ties[module.path], -module.files))[:MOST_MODULES]
    rows = list(_rows(shown))
    width = max(map(len, rows), default=0) * ACROSS
    root = commonpath([module.path for module in shown if ties[module.path]] or [""])
    boxes = {
        module.path: Box(
            module,
            _label(module.path, root),
            (width - len(row) * ACROSS + ACROSS - WIDTH) // 2 + place * ACROSS,
            level * DOWN + 2,
        )
        for level, row in enumerate(rows)
        for place, module in enumerate(row)
    }
    arrows = [
        _arrow(box, other)
        for box in boxes.values()
        for other in _nearest_below(box, [boxes[path] for path in box.module.depends_on if path in boxes])
    ]
    height = (len(rows) - 1) * DOWN + HEIGHT + 4
    return Diagram(width, height, list(boxes.values()), arrows, len(modules) - len(shown))


def _rows(modules: Sequence[Module]) -> Iterator[list[Module]]:
    for layer in sorted({module.layer for module in modules}, reverse=True):
        level = sorted((module for module in modules if module.layer == layer), key=lambda each: each.path)
        yield from (level[start : start + IN_A_ROW] for start in range(0, len(level), IN_A_ROW))


def _nearest_below(box: Box, imported: list[Box]) -> list[Box]:
    return sorted((other for other in imported if other.y > box.y), key=lambda other: other.y)[:MOST_ARROWS]


def _label(path: str, root: str) -> str:
    name = path.removeprefix(f"{root}/")
    return name if len(name) <= LABEL else f"…{name[1 - LABEL :]}"


def _arrow(top: Box, bottom: Box) -> str:
    x1, y1, x2, y2 = top.x + WIDTH // 2, top.y + HEIGHT, bottom.x + WIDTH // 2, bottom.y - 2
    return f"M{x1} {y1}C{x1} {y1 + 18} {x2} {y2 - 20} {x2} {y2}"
