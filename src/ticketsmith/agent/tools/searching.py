"""Searches files in this process, so that no program runs outside the sandbox, and within a time limit."""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import regex

from ticketsmith.agent.editing.document import is_text, split_lines, without_private_keys
from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.display import counted
from ticketsmith.workspace.files import Files, OutsideWorkspace

SEARCH_SECONDS = 30.0
FILE_SECONDS = 5.0
KEPT_FILES = 200
KEPT_HITS = 300
"""Past these two, matches are only counted: more could never be shown."""
MOST_REPEATS = 100_000


@dataclass
class FileMatches:
    path: str
    count: int = 0
    hits: dict[int, int] = field(default_factory=dict)
    """The column of the first match, by line number."""
    lines: dict[int, str] = field(default_factory=dict)
    """The text of the hits and of the lines around them."""


@dataclass
class Search:
    found: list[FileMatches] = field(default_factory=list)
    searched: int = 0
    warnings: list[str] = field(default_factory=list)


def readings(pattern: str) -> Iterator[tuple["regex.Pattern[str]", str]]:
    """What the pattern may mean, likeliest first, each with the remark that its matches need."""
    # The engine unrolls counted repeats as it compiles, where no time limit holds.
    repeats = 1
    for count in re.findall(r"(?<!\\)\{(\d{1,12})[,}]", pattern):
        repeats *= int(count) or 1
    if repeats > MOST_REPEATS and re.search(r"\)\{\d|\{\d{6}", pattern):
        raise ToolError("The pattern's repeat counts are too large. Use + or *.")
    try:
        yield regex.compile(pattern, regex.MULTILINE), ""
    except (regex.error, RecursionError, ValueError):
        yield regex.compile(regex.escape(pattern)), "[Not a valid regex, so searched as plain text.]"
        return
    if "\\|" in pattern and all(pattern.split("\\|")):
        with suppress(regex.error):
            yield regex.compile(pattern.replace("\\|", "|"), regex.MULTILINE), "[Took \\| as |.]"
    elif re.search(r"\w[(\[]|\$\w", pattern) and "\\" not in pattern:
        yield regex.compile(regex.escape(pattern)), "[No match as a regex, so searched as plain text.]"


def search_files(files: Files, paths: Sequence[str], pattern: "regex.Pattern[str]", context: int) -> Search:
    search, unread = Search(), []
    deadline = time.monotonic() + SEARCH_SECONDS
    for position, path in enumerate(paths):
        try:
            data = files.read(path)
        except (FileNotFoundError, IsADirectoryError, OutsideWorkspace):
            continue
        except OSError:
            unread.append(path)
            continue
        if not is_text(data):
            continue
        text = without_private_keys(data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n"))
        try:
            hits = dict(_hits(text, pattern, min(deadline, time.monotonic() + FILE_SECONDS)))
        except (TimeoutError, MemoryError):
            left = counted(len(paths) - position, "file")
            search.warnings.append(
                f"[Too slow: stopped at {path}, with {left} left. Simplify pattern or narrow path.]"
            )
            break
        search.searched += 1
        if hits:
            kept = list(hits)[:KEPT_HITS] if len(search.found) < KEPT_FILES else []
            search.found.append(
                FileMatches(path, len(hits), {n: hits[n] for n in kept}, _around(text, kept, context))
            )
    if unread:
        search.warnings.append(f"[Could not read {counted(len(unread), 'file')}, such as {unread[0]}.]")
    return search


def _hits(text: str, pattern: "regex.Pattern[str]", deadline: float) -> Iterator[tuple[int, int]]:
    """The number and column of each matching line. One scan of the text is far quicker than one a line."""
    spans_lines = "\\n" in pattern.pattern or "\n" in pattern.pattern or pattern.flags & regex.DOTALL
    position, number = 0, 1
    while position < len(text) and (found := _first(pattern, text, position, len(text), deadline)):
        start = text.rfind("\n", 0, found.start()) + 1
        end = text.find("\n", start)
        end = len(text) if end < 0 else end
        number += text.count("\n", position, start)
        # `\s*` or `[^x]*` may have run over the end of the line, which grep never does.
        if found.end() > end and not spans_lines:
            found = _first(pattern, text, start, end, deadline)
        if found and start < len(text):
            yield number, found.start() - start
        position, number = end + 1, number + 1


def _first(
    pattern: "regex.Pattern[str]", text: str, start: int, end: int, deadline: float
) -> "regex.Match[str] | None":
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return pattern.search(text, start, end, concurrent=True, timeout=seconds)


def _around(text: str, hits: Sequence[int], context: int) -> dict[int, str]:
    lines = split_lines(text) if hits else []
    spans = (range(max(1, hit - context), min(len(lines), hit + context) + 1) for hit in hits)
    return {number: lines[number - 1] for span in spans for number in span}
