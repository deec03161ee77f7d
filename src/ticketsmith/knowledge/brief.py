"""The code that goes into the developer's first message: enough to write the fix and its test, and no more.

Every passage has a chance of being the one to change, and a price in tokens. The best bargains are taken
until the budget is spent or the rest are not worth their price, so a sure ranking gives a short brief.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ticketsmith.knowledge.covering import covering_tests, nearest_test
from ticketsmith.knowledge.documents import Role
from ticketsmith.knowledge.index import Index
from ticketsmith.knowledge.passages import Page, tokens_in
from ticketsmith.knowledge.search import Located, Search
from ticketsmith.languages.syntax import Definition

DEFAULT_BUDGET = 2500
UNSURE = 0.25
"""Under this confidence, a scout is worth its cost."""

_PREFACE = "Hints from a search of the repository, which may be wrong. Lines start with their number."
_FILES = 6
_DEFINITIONS_A_FILE = 12
_TESTS = 3
_DEFINITION_LINES, _TEST_LINES, _HEAD_LINES = 70, 30, 24
_SMALL_FILE_TOKENS = 350
_TINY_REPOSITORY_WORDS = 3000
_FAIR_PRICE = 4
"""A passage is shown if it has one chance in this many for each budget's worth of tokens that it costs."""


@dataclass(frozen=True)
class Brief:
    text: str
    tests: list[str]
    """The test files that cover the likeliest code, best first."""


@dataclass(frozen=True)
class _Offer:
    chance: float
    page: Page
    lines: list[int]


async def write_brief(
    index: Index, located: Located, budget_tokens: int = DEFAULT_BUDGET, prefer: Sequence[str] = ()
) -> Brief:
    """`prefer` has paths, or `path::name`, that are known to matter: a scout's findings, for instance."""
    search = await asyncio.to_thread(index.search, located.text)
    chances = _file_chances(index, search, prefer)
    if not chances:
        return Brief("", [])
    likely = {path: _likely_definitions(index, search, path, prefer) for path in chances}
    first = next(iter(chances))
    names = [definition.qualified_name for _, definition in likely[first][:2]]
    tests = (await asyncio.to_thread(covering_tests, index, search, first, names))[:_TESTS]
    pages = {
        path: Page.of(path, await index.read(path), index.definitions(path))
        for path in [*chances, *tests[:1]]
    }
    draft = _Draft(index, search, budget_tokens)
    offers = [offer for path in chances for offer in draft.offers(pages[path], chances[path], likely[path])]
    offers.sort(key=lambda offer: -offer.chance / (offer.page.cost(offer.lines) + 50))
    draft.left -= tokens_in(_PREFACE + _runners_up(pages, likely))

    for offer in sorted(offers, key=lambda offer: -offer.chance):
        if draft.take(offer.page, offer.lines):
            break
    if tests:
        draft.take_test(pages[tests[0]], nearest_test(index, search, tests[0], names))
    for offer in offers:
        if offer.chance * _FAIR_PRICE * budget_tokens >= offer.page.cost(offer.lines):
            draft.take(offer.page, offer.lines)

    shown = [page.render() for page in pages.values() if page.chosen]
    text = "\n\n".join(filter(None, [_PREFACE, *shown, _runners_up(pages, likely)]))
    return Brief(text if draft.left >= 0 else "", tests)


class _Draft:
    def __init__(self, index: Index, search: Search, budget_tokens: int) -> None:
        self.left, found = budget_tokens, search.matches
        self._weights = dict(zip(found.words, (found.ticket * found.rarity).tolist(), strict=True))
        self._whole_below = budget_tokens // 2 if _is_tiny(index) else _SMALL_FILE_TOKENS

    def offers(self, page: Page, chance: float, likely: list[tuple[float, Definition]]) -> Iterator[_Offer]:
        if page.cost(page.everything) <= self._whole_below:
            yield _Offer(chance, page, page.everything)
        elif not likely:
            yield _Offer(chance, page, page.window(page.everything, self._weights, _DEFINITION_LINES))
        else:
            # About one fix in five also changes the imports.
            yield _Offer(min(chance / 5, chance * likely[0][0] / 2), page, page.head(_HEAD_LINES))
            for share, definition in likely[:_DEFINITIONS_A_FILE]:
                yield _Offer(chance * share, page, page.body(definition, self._weights, _DEFINITION_LINES))

    def take(self, page: Page, lines: list[int]) -> bool:
        cost = page.cost(lines)
        if cost > self.left or not lines:
            return False
        self.left -= cost
        page.chosen.update(lines)
        return True

    def take_test(self, page: Page, nearest: Definition | None) -> None:
        """Enough to add a test by an exact edit: the imports, and a test to imitate."""
        if page.cost(page.everything) <= self._whole_below // 2 and self.take(page, page.everything):
            return
        if nearest and self.take(page, page.body(nearest, self._weights, _TEST_LINES)):
            self.take(page, page.head(_HEAD_LINES))


def _is_tiny(index: Index) -> bool:
    return bool(index.corpus.lengths[index.corpus.roles == Role.SOURCE].sum() <= _TINY_REPOSITORY_WORDS)


def _file_chances(index: Index, search: Search, prefer: Sequence[str]) -> dict[str, float]:
    """Best first. What is preferred shares two thirds of the chance."""
    order = search.order if _is_tiny(index) else search.order[search.has_clue[search.order]]
    chances = {index.paths[file]: float(search.chances[file]) for file in order[:_FILES]}
    paths = (name.partition("::")[0].strip().removeprefix("./") for name in prefer)
    preferred = [path for path in dict.fromkeys(paths) if path in index.files][:_FILES]
    if not preferred:
        return chances
    shares = {path: (2 / len(preferred) + chances.pop(path, 0)) / 3 for path in preferred}
    return shares | {path: chance / 3 for path, chance in chances.items()}


def _likely_definitions(
    index: Index, search: Search, path: str, prefer: Sequence[str]
) -> list[tuple[float, Definition]]:
    ranked = search.definitions(index.numbers[path], index.definitions(path))
    wanted = {name.partition("::")[2] for name in prefer if name.removeprefix("./").startswith(f"{path}::")}
    raised = [(1.0 if {d.name, d.qualified_name} & wanted else chance, d) for chance, d in ranked]
    return sorted(raised, key=lambda pair: -pair[0])


def _runners_up(pages: dict[str, Page], likely: dict[str, list[tuple[float, Definition]]]) -> str:
    lines = []
    for path, ranked in likely.items():
        chosen = pages[path].chosen
        unseen = [d for _, d in ranked if not {d.start, d.end} <= chosen][:3]
        if unseen or not chosen:
            listed = ", ".join(f"{d.qualified_name} {d.start}-{d.end}" for d in unseen)
            lines.append(f"{path}: {listed}" if listed else path)
    return "\n".join(["## Also possible", *lines]) if lines else ""
