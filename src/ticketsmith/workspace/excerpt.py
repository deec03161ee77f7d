"""The one place that shortens a command's output for a model or a report."""

import re
from collections.abc import Iterable
from pathlib import Path

LIMIT = 12_000
_LONGEST_LINE = 500
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][A-B0-2])|[\0\x07\x08]"
)
_ROUTINE = re.compile(
    r"\.\.\. (ok|OK|skipped.*|expected failure)$|^ok$|^\w+ \([\w.]+\)$"
    r"|::.* (PASSED|SKIPPED|XFAIL)\b|^(\[gw\d+\] \[[ \d]+%\] )?(PASSED|SKIPPED|XFAIL) "
    r"|^\S* ?[.sx]+ *\[ *\d+%\]$"
    r"|^\s*(✓|✔|√|PASS\b|ok \d+ |=== (RUN|PAUSE|CONT)|--- (PASS|SKIP))|^ok\s+\S+\s+(\(cached\)|[\d.]+s)"
    r"|^\s*(Requirement already satisfied|Collecting|Downloading|Downloaded|Using cached|Compiling)\b"
    r"|^\s*(Creating|Destroying|Cloning|Importing|Synchronizing) (table|test database|application|apps)"
)
_FAILURE = re.compile(
    r"^(Traceback|FAIL|ERROR|E  |not ok|panic:|\[ERROR\]|_{3,} .+ _{3,}$)|^\s*(●|✕|✖|--- FAIL)"
    r"|\b(FAILED|panicked at)\b|(Error|Exception):|\b(error|fatal)(\[\w+\]| TS\d+)?:"
)


def excerpt(output: str, limit: int = LIMIT, log: Path | None = None) -> str:
    """At most `limit` characters. Passing tests go first; failures and the end go last."""
    lines = [_as_last_drawn(line) for line in _ESCAPES.sub("", output).split("\n")]
    routine = {number for number, line in enumerate(lines) if _ROUTINE.search(line[:_LONGEST_LINE])}
    is_log = len(routine) >= max(30, len(lines) // 5)
    text = "\n".join(lines)
    if len(text) <= (min(limit, 2000) if is_log else limit):
        return text

    footer = f"\n[shortened from {len(output):,} characters{f'; all of it is in {log}' if log else ''}]"
    room = max(limit - len(footer), 0)
    longest = min(_LONGEST_LINE, room // 4)
    lines = [_shortened(line, longest) for line in text.rstrip("\n").split("\n")]
    wanted = [number for number in range(len(lines)) if not (is_log and number in routine)]
    failures = [place for place, number in enumerate(wanted) if _FAILURE.search(lines[number])]
    around = (number for place in failures for number in wanted[max(place - 3, 0) : place + 25])

    kept: set[int] = set()
    spent = _keep(
        reversed(wanted or range(len(lines))), lines, kept, min(room // 3, 1200 if is_log else room)
    )
    spent += _keep(wanted, lines, kept, min(room // 8, 400))
    spent += _keep(around, lines, kept, room - spent - 30)
    if not is_log:
        _keep(wanted, lines, kept, min(room // 4, room - spent - 30))
    return (_joined(lines, kept)[-room:] + footer)[-limit:]


def _as_last_drawn(line: str) -> str:
    """A progress bar redraws its line after a carriage return."""
    return line.rstrip("\r").rpartition("\r")[2]


def _shortened(line: str, longest: int) -> str:
    if len(line) <= longest + 30:
        return line
    half = longest // 2
    return f"{line[:half]}[{len(line) - 2 * half:,} characters cut]{line[len(line) - half :]}"


def _keep(numbers: Iterable[int], lines: list[str], kept: set[int], room: int) -> int:
    """Adds lines, in the order given, until the room is full. Returns the room used."""
    spent = 0
    for number in numbers:
        if number not in kept:
            opens_gap = number - 1 not in kept and number + 1 not in kept
            cost = len(lines[number]) + 1 + 22 * opens_gap
            if spent + cost > room:
                break
            kept.add(number)
            spent += cost
    return spent


def _joined(lines: list[str], kept: set[int]) -> str:
    parts, expected = [], 0
    for number in [*sorted(kept), len(lines)]:
        if number > expected:
            parts.append(f"[{number - expected:,} lines cut]")
        parts += lines[number : number + 1]
        expected = number + 1
    return "\n".join(parts)
