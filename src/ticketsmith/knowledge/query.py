"""Read a ticket for clues: its words, the names and paths that it mentions, and its stack frames."""

import math
import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from ticketsmith.knowledge.words import Terms, token_hashes, tokens, words_of

LONGEST_QUERY = 24_000
"""Of a longer text, the start and the end are read: the middle is nearly always a log."""
_LONGEST_TITLE = 300

_HIDDEN = re.compile(r"(?s)<!--.*?(?:-->|\Z)")
_FENCE = re.compile(r"\s*(```|~~~|\{\{\{|\}\}\}|\{code|\{noformat)")
_CODE_LINE = re.compile(
    r"^(\t| {4}|\s*(>>>|\$ |In \[|File \"|at |import |from \S+ import|def |class ))|[;{}]$| = "
)
_NAME = re.compile(r"[^\W\d]\w*(?:(?:\.|::|#|->)[^\W\d]\w*)*")
_PATH = re.compile(r"[\w.@+-]+(?:[/\\][\w.@+-]+)*")
_FRAMES = (
    re.compile(r'File "(?P<path>[^"\n]{1,300})", line (?P<line>\d{1,7})(?:, in (?P<name>\w+))?'),
    re.compile(r"(?m)^(?:File )?(?P<path>\S{1,300}\.py)(?::(?P<line>\d{1,7}))?[:,]? in (?P<name>[\w.]+)"),
    re.compile(
        r"(?:\bat (?P<name>[\w.$<>]{1,200}) ?\()?(?<![\w./\\@+-])(?P<path>[\w./\\@+-]{1,300}\.[a-z]{1,4})"
        r"(?::(?:line )?|#L)(?P<line>\d{1,7})"
    ),
)


@dataclass(frozen=True)
class Frame:
    path: str
    line: int | None
    name: str


@dataclass(frozen=True)
class Query:
    title: dict[str, float]
    prose: dict[str, float]
    code: dict[str, float]
    """Each part's words, weighted by how often they occur."""
    spellings: dict[str, str]
    """For each word, a token of the ticket that has it."""
    title_names: dict[str, float]
    names: dict[str, float]
    """What may be a definition's name, weighted by how much it looks like one."""
    paths: list[str]
    frames: list[Frame]
    """Innermost first."""
    tokens: Terms


def read_query(text: str) -> Query:
    if len(text) > LONGEST_QUERY:
        text = f"{text[: LONGEST_QUERY // 2]}\n{text[-LONGEST_QUERY // 2 :]}"
    text = text.removeprefix("\ufeff")
    text = "\n".join((_HIDDEN.sub("", text).strip() or text).splitlines())
    title = text.partition("\n")[0][:_LONGEST_TITLE]
    prose, code = _split(text)
    spellings: dict[str, str] = {}
    return Query(
        title=_weighted_words(title, spellings),
        prose=_weighted_words(prose, spellings),
        code=_weighted_words(code, spellings),
        spellings=spellings,
        title_names=_names(title),
        names=_names(text),
        paths=_paths(text),
        frames=_frames(text),
        tokens=token_hashes(tokens(text)),
    )


def _split(text: str) -> tuple[str, str]:
    """The prose and the code."""
    prose: list[str] = []
    code: list[str] = []
    fenced = False
    for line in text.split("\n"):
        if _FENCE.match(line):
            fenced ^= line.count("```") != 2
        (code if fenced or _CODE_LINE.search(line) else prose).append(line)
    return "\n".join(prose), "\n".join(code)


def _weighted_words(text: str, spellings: dict[str, str]) -> dict[str, float]:
    found = tokens(text)
    stems = {token: words_of(token) for token in dict.fromkeys(found)}
    counts = Counter(word for token in found for word in stems[token])
    # People write "date format" for what code calls dateformat or DateFormat.
    pairs = [(a, b) for a, b in pairwise(found) if (a + b).isalpha() and stems[a] and stems[b]]
    joined = {a + b" " + b: words_of((a + b).lower()) for a, b in dict.fromkeys(pairs)}
    for token, its_words in (stems | joined).items():
        for word in its_words:
            spellings.setdefault(word, token.decode(errors="replace"))
    weights = {word: 0.5 for its_words in joined.values() for word in its_words}
    return weights | {word: 1 + math.log(count) for word, count in counts.items()}


def _names(text: str) -> dict[str, float]:
    names: dict[str, float] = {}
    for found in _NAME.finditer(text):
        parts = re.split(r"\.|::|#|->", found[0])
        marked = len(parts) > 1 or text[found.end() : found.end() + 1] in ("(", "`")
        for name in [*parts, *map(".".join, pairwise(parts))]:
            like_code = marked or "_" in name or (name[1:] != name[1:].lower() and not name.isupper())
            weight = 1.0 if like_code else 0.6 if name[0].isupper() else 0.2
            names[name] = max(names.get(name, 0.0), weight)
    return names


def _paths(text: str) -> list[str]:
    found = (path.replace("\\", "/").rstrip(".") for path in _PATH.findall(text))
    return list(dict.fromkeys(path[-300:] for path in found if "/" in path or "." in path or path.isupper()))


def _frames(text: str) -> list[Frame]:
    frames = []
    for pattern in _FRAMES:
        found = [
            Frame(
                frame["path"].replace("\\", "/"),
                int(frame["line"]) if frame["line"] else None,
                (frame["name"] or "").rpartition(".")[2],
            )
            for frame in pattern.finditer(text)
        ]
        # Python prints the innermost frame last; other languages print it first.
        frames += [frame for frame in reversed(found) if frame.path.endswith(".py")]
        frames += [frame for frame in found if not frame.path.endswith(".py")]
    return list(dict.fromkeys(frames))
