"""Whether a sentence asserts that a thing exists, or only speaks of it."""

import re
from typing import Literal

Hedge = Literal["none", "possible", "past"]
"""A `possible` thing need never have existed: an example, an output, a ban. A `past` one is known gone."""

_PAST = re.compile(
    r"""(?ix) \b( removed | deleted | renamed | replaced | retired | dropped | gone | former(ly)? | previously
    | legacy | old | used\ to | no\ longer | there\ is\ no | do(es)?\ not\ exist | still\ contains
    | migrated | upstream | v1 | re-?(add|introduce) )\b"""
)
_LEADS_UP_TO_IT = re.compile(
    r"""(?ix) \be\.g\b | [\u274c\u2192] | \b( for\ (example|instance) | such\ as | examples? | like
    | add | new | creat(e|es|ed|ing) | generat(e|es|ed) | writes? | written | sav(e|es|ed) | outputs?
    | produces? | never | not | no | don.t | avoid | instead\ of | rather\ than | without | if | unless
    | would )\b"""
)
_FOLLOWS_IT = re.compile(
    r"(?i)\W*\(?(if (it|present|there)|optional|planned|future|generated|(is|are) (created|written))"
)
_SECTION = re.compile(
    r"(?i)\b(examples?|templates?|naming|roadmap|planned|changelog|history|anti-patterns?)\b"
)
_PLACEHOLDER = re.compile(
    r"""(?x) (?i: (?<![a-z]) (foo|bar|baz|xxx+|yyyy?|nnn+|your|my|some|something|specific|example|sample
        |path/to|name|file|filename|script|new) (?![a-z]) )
    | (?<![A-Za-z]) [XYN] (?![A-Za-z]) | (^|/)(My|Foo|Your)[A-Z] | Xxx | Here\b | _case$ | [lb]Case$
    | ^mcp__ | ^make\ .*/"""
)
_NAMED = re.compile(r"`[^`]*`?|\]\([^()]*\)?|(?<!\S)[\w@./-]*[/_][\w./-]*")
_CLAUSE_END = re.compile(r"[|;\u2014]| - ")
WORDS_BEFORE = 7


def hedge_of(words: str, sentence: str, heading: str) -> Hedge:
    """`sentence` is empty for a line of code."""
    if _PAST.search(_NAMED.sub("", sentence)):
        return "past"
    before, _, after = sentence.partition(words.removesuffix("()"))
    lead = " ".join(_NAMED.sub("", _CLAUSE_END.split(before)[-1]).replace(",", " ").split()[-WORDS_BEFORE:])
    hedges = (
        _LEADS_UP_TO_IT.search(lead),
        _FOLLOWS_IT.match(after),
        _SECTION.search(heading),
        _PLACEHOLDER.search(words),
    )
    return "possible" if any(hedges) else "none"
