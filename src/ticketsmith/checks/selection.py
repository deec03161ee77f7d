"""Which tests to run: all of them if they fit the time budget, or else those nearest to the change."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from ticketsmith.checks.command import TestCommand
from ticketsmith.languages.registry import language_of

BYTES_PER_SECOND = 8_000
"""How much test code runs in a second, roughly. A wrong guess is caught by the run's time limit."""
WHOLE_SHARE, RELATED_SHARE = 1 / 4, 1 / 20
MOST_RELATED = 10
FIXTURES = re.compile(r"(^|/)(fixtures?|testdata|test_data|data|node_modules|__snapshots__)/")
NAME_PARTS = re.compile(r"^(test[_-]|Test(?=[A-Z]))|([._-](tests?|spec)|Tests?|Spec)$")
VAGUE_NAMES = frozenset({"", "__init__", "index", "mod", "lib", "main", "base", "test", "tests", "src"})
TEST_NAME = re.compile(r"\b(?:test_\w+|[Tt]est[A-Z]\w+)")


@dataclass(frozen=True)
class Selection:
    whole: bool
    """The command runs as it was given."""
    files: tuple[str, ...] = ()
    """The command also, or only, runs on these."""

    def commands(self, command: TestCommand, absent: Collection[str]) -> list[TestCommand]:
        aimed = command.only([path for path in self.files if path not in absent])
        return [part for part in (command if self.whole else None, aimed) if part]


@dataclass(frozen=True)
class Suite:
    command: TestCommand
    sources: Mapping[str, bytes]
    """The text of every test file, by path."""

    def selections(
        self, changed: Sequence[str], related: Sequence[str], ticket_text: str, budget: float
    ) -> list[Selection]:
        """From widest to narrowest: each stands in if the one before it takes too long or cannot run."""
        required = [*(path for path in changed if path in self.sources), *self._named_in(ticket_text)]
        covered = [path for path in self.sources if self.command.covers(path)]
        as_given = Selection(
            True, tuple(dict.fromkeys(path for path in required if not self.command.covers(path)))
        )
        names_targets = len(covered) < 0.8 * len(self.sources)
        if names_targets or not self.command.only(covered):
            return [as_given]
        nearest = self._nearest(changed, related, covered)
        fits = self._seconds(covered) <= budget * WHOLE_SHARE
        if not (required or nearest or fits):  # Some tests still show that the project loads.
            nearest = sorted(covered, key=lambda path: len(self.sources[path]))[len(covered) // 2 :][:3]
        wide, narrow = self._within(required, nearest, budget * RELATED_SHARE), required or nearest[:1]
        beside = [path for path in wide if posixpath.dirname(path) in map(posixpath.dirname, narrow)]
        smaller = [Selection(False, self.with_companions(files)) for files in (wide, beside, narrow) if files]
        return list(dict.fromkeys([as_given, *smaller] if fits else smaller))

    def with_companions(self, files: Sequence[str]) -> tuple[str, ...]:
        """The files, and those that the runner cannot help running with them."""
        if self.command.runner and self.command.runner.runs_folders:
            folders = set(map(posixpath.dirname, files))
            files = [path for path in self.sources if posixpath.dirname(path) in folders]
        return tuple(sorted(set(files)))

    def _seconds(self, files: Sequence[str]) -> float:
        return sum(len(self.sources[path]) + 200 for path in files) / BYTES_PER_SECOND

    def _within(self, required: Sequence[str], wanted: Sequence[str], seconds: float) -> list[str]:
        chosen = dict.fromkeys(required)
        for path in wanted:
            cost = self._seconds([path])
            if path not in chosen and cost <= seconds:
                chosen[path] = None
                seconds -= cost
        return list(chosen)

    def _named_in(self, ticket_text: str) -> list[str]:
        """Files that hold a test which the ticket names. A name that many files use points at none."""
        found = []
        for name in list(dict.fromkeys(TEST_NAME.findall(ticket_text)))[:20]:
            defined = re.compile(rb"\b(?:def|func|fn|void|fun) %s\b" % name.encode())
            holders = [
                path for path, text in self.sources.items() if name.encode() in text and defined.search(text)
            ]
            found += holders if len(holders) <= 2 else []
        return found

    def _nearest(
        self, changed: Sequence[str], related: Sequence[str], candidates: Sequence[str]
    ) -> list[str]:
        scores: Counter[str] = Counter({path: 5 for path in related if path in self.sources})
        modules = [path for path in changed if path not in self.sources and language_of(path)][:50]
        for module in modules:
            name, imported = _name(module), _import_pattern(module)
            folders = set(module.split("/")[1:-1]) - VAGUE_NAMES
            for path in candidates:
                imports = os.fsencode(name) in self.sources[path] and bool(
                    imported.search(self.sources[path])
                )
                beside = posixpath.dirname(path).removesuffix("/tests") == posixpath.dirname(module)
                parts = set(re.split(r"[/_.]", path))
                if score := 4 * (_name(path) == name) + 4 * imports + 2 * beside + (name in parts):
                    scores[path] += score + 2 * len(folders & parts)
        ranked = sorted(scores, key=lambda path: (-scores[path], len(self.sources[path]), path))
        return ranked[:MOST_RELATED]


def holds_tests(command: TestCommand, path: str) -> bool:
    return command.holds_tests(path) and not FIXTURES.search(path)


def _name(path: str) -> str:
    """What a file is about: `cart` for cart.py, test_cart.py, cart/index.js and cart/tests.py."""
    parts = posixpath.splitext(path)[0].split("/")
    names = (NAME_PARTS.sub("", part) for part in reversed(parts))
    return next((name for name in names if name not in VAGUE_NAMES), parts[-1])


def _import_pattern(module: str) -> re.Pattern[bytes]:
    parts = posixpath.splitext(module)[0].split("/")
    name = _name(module)
    parent = parts[parts.index(name) - 1] if name in parts[1:] and module.endswith(".py") else ""
    qualifier = rf"{re.escape(parent)}(?:\.| import .*\b)" if parent not in VAGUE_NAMES else ""
    return re.compile(os.fsencode(rf"\b(?:import|from|require\w*|using)\b.*\b{qualifier}{re.escape(name)}\b"))
