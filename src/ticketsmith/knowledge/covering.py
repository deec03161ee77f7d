"""Which tests cover a file, and which of them is nearest to what a ticket is about."""

import numpy as np

from ticketsmith.knowledge.arrays import Floats, relative, totals
from ticketsmith.knowledge.documents import Role, module_path
from ticketsmith.knowledge.index import Index
from ticketsmith.knowledge.matching import Match, rarity, saturated
from ticketsmith.knowledge.search import Search
from ticketsmith.knowledge.words import Field, terms, words
from ticketsmith.languages.syntax import CALLABLES, Definition

_SHORTLIST = 12
_TEST_WORDS = frozenset({"test", "spec"})


def covering_tests(index: Index, search: Search, path: str, names: list[str]) -> list[str]:
    """Test files for the definitions `names` of `path`, best first."""
    corpus, file = index.corpus, index.numbers[path]
    is_test = (corpus.roles == Role.TEST) & (corpus.passage_counts > 1)
    own_name = _name_words(path)
    in_path = corpus.in_documents(terms(Field.PATH, list(dict.fromkeys(words(module_path(path))))))
    path_words = Match(in_path, np.ones(len(in_path.term)), corpus.size)
    evidence = (
        (2.0, search.values["ticket_in_body"] + search.values["best_passage"]),
        (1.0, search.values["title_in_names"]),
        (1.0, totals(corpus.owners, _uses(index, names), corpus.size) ** 0.5),
        (1.0, path_words.score(rarity(in_path, int(in_path.term.max(initial=0)) + 1, corpus.size))),
        (1.0, index.history.changed_with(file)),
    )
    scores = sum(weight * values / max(values[is_test].max(initial=0), 1e-9) for weight, values in evidence)
    scores = np.where(is_test, scores, 0)
    ranked = {}
    for test in np.argsort(-scores, kind="stable")[:_SHORTLIST]:
        name = index.paths[test]
        if is_test[test] and _cases_in(name, index.definitions(name)):
            ranked[name] = (
                scores[test] + 2 * (_name_words(name) == own_name) + 1.5 * (path in index.imports(name))
            )
    if _cases_in(path, index.definitions(path), inline=True):
        ranked[path] = max(ranked.values(), default=0) + 1
    best = max(ranked.values(), default=0)
    return [name for name in sorted(ranked, key=lambda name: -ranked[name]) if ranked[name] >= 0.7 * best]


def nearest_test(index: Index, search: Search, path: str, names: list[str]) -> Definition | None:
    """The test in `path` to imitate. With nothing to choose by, the last."""
    definitions = index.definitions(path)
    first = index.corpus.first_passages[index.numbers[path]] + 1
    own = slice(first, first + len(definitions))
    text, uses = search.signals.passage_scores[own], _uses(index, names)[own]
    scores = relative(text) + 0.5 * relative(uses)
    by_definition = dict(zip(definitions, scores, strict=True))
    tests = _cases_in(path, definitions, inline=index.files[path] != Role.TEST)
    return max(reversed(tests), key=by_definition.__getitem__, default=None)


def _cases_in(path: str, definitions: list[Definition], *, inline: bool = False) -> list[Definition]:
    """The test cases among a file's definitions. Rust keeps them `inline`, in a module called tests."""
    callables = [found for found in definitions if found.kind in CALLABLES]
    if inline:
        return [
            f for f in callables if path.endswith(".rs") and f.qualified_name.startswith(("tests.", "test."))
        ]
    named = [found for found in callables if found.kind == "test" or found.name.lower().startswith("test")]
    marked_by_annotation = path.endswith((".java", ".kt", ".cs", ".rs", ".php", ".c", ".cc", ".cpp"))
    return named or (callables if marked_by_annotation else [])


def _uses(index: Index, names: list[str]) -> Floats:
    """For each passage, how much it mentions these names."""
    whole_names = list(
        dict.fromkeys(word for name in names for part in name.split(".") for word in words(part)[-1:])
    )
    found = index.corpus.in_passages(terms(Field.BODY, whole_names))
    match = saturated(found, found.main, index.corpus.passage_lengths)
    return match.score(rarity(found, len(whole_names), len(index.corpus.owners)) ** 2)


def _name_words(path: str) -> set[str]:
    name = module_path(path).rpartition("/")[2]
    return {word for word in words(name) if "test" not in word} - _TEST_WORDS
