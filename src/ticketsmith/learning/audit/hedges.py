"""Whether a sentence asserts that a thing exists, or only speaks of it."""

import re
from typing import Literal

Hedge = Literal["none", "example", "absent"]
"""An `example` need never have existed. With `absent`, the sentence holds even if the thing is gone: it is
about the past, a ban, a condition or an output."""

_PAST = re.compile(
    r"""(?ix) \b( removed | deleted | renamed | replaced | retired | dropped | gone | former(ly)? | previously
    | legacy | old | used\ to | no\ longer | there\ is\ no | do(es)?\ not\ exist | still\ contains
    | migrated | upstream | v1 | re-?(add|introduce) )\b"""
)
_NEEDS_NOTHING = re.compile(
    r"""(?ix) \u274c | \b( creat(e|es|ed|ing) | generat(e|es|ed) | writes | written | sav(e|es|ed) | outputs?
    | produces? | never | not | no | don.t | avoid | instead\ of | rather\ than | without | if | unless
    | would )\b"""
)
_ILLUSTRATES = re.compile(
    r"(?i)\u2192|\b(e\.g|for (example|instance)|such as|examples?|like|add|new|write)\b"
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
    before, _, after = sentence.partition(words.removesuffix("()"))
    lead = " ".join(_NAMED.sub("", _CLAUSE_END.split(before)[-1]).replace(",", " ").split()[-WORDS_BEFORE:])
    if (
        _PAST.search(_NAMED.sub("", f"{heading} {sentence}"))
        or _NEEDS_NOTHING.search(lead)
        or _FOLLOWS_IT.match(after)
    ):
        return "absent"
    is_example = _ILLUSTRATES.search(lead) or _SECTION.search(heading) or _PLACEHOLDER.search(words)
    return "example" if is_example else "none"
