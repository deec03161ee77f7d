"""node:test and Mocha, read as TAP."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from textwrap import dedent

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.jest import SCRIPT_TESTS
from ticketsmith.checks.runners.runner import Call, Runner

POINT = re.compile(
    r"^( *)(not ok|ok) \d+ (?:- )?(.*)\n((?:\1  (?!(?:  )*(?:# Subtest|ok |not ok )).*\n)*)", re.M
)
DIRECTIVE = re.compile(r" # (SKIP|TODO)\b.*", re.I)
SCRIPT = re.compile(r"\S+\.[cm]?[jt]sx?")
NOISE = re.compile(r" *(---|\.\.\.|(duration_ms|type|failureType|code|name|operator|signal|stack):.*)")


class NodeTest(Runner):
    toolchain = "node"
    program = r"(node|tsx)( \S+)*? --test"
    test_file = SCRIPT_TESTS + r"|(^|/)test/(?!(.*/)?(fixtures?|helpers?|support)[/.]).*\.[cm]?[jt]s$"
    valued = "-r --require --import --loader --test-reporter --test-reporter-destination"
    filters = "--test-name-pattern"
    names_files = False

    def reporting(self, call: Call, folder: Path) -> list[str]:
        words = " ".join([*call.program, *call.options])
        plain = re.sub(r" --test-reporter(-destination)?[ =]\S+", "", words)
        return [plain, "--test-reporter=tap", *call.filters, *call.targets]

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        finished = bool(re.search(r"^1\.\.\d+$", output, re.M)) and "\nBail out!" not in output
        cases = list(_cases(output))
        return Report.of(cases, finished=finished) if cases or finished or "TAP version" in output else None


class Mocha(NodeTest):
    program = r"_?mocha"
    valued = "-r -R -u -t --require --reporter --ui --timeout --config --extension --ignore --file"
    filters = "-g -f --grep --fgrep"

    def reporting(self, call: Call, folder: Path) -> list[str]:
        plain = re.sub(r" (--reporter|-R)[ =]\S+| (--bail|-b)\b", "", " ".join(call.words))
        return [plain, "--reporter=tap"]


def _cases(output: str) -> Iterator[Case]:
    """A suite's line follows those of its tests, which are indented further."""
    waiting: list[tuple[int, Case]] = []
    for point in POINT.finditer(output):
        indent, verdict, line, block = point.groups()
        title, depth = DIRECTIVE.sub("", line).replace("\\#", "#"), len(indent)
        status: Status = "skipped" if DIRECTIVE.search(line) else "passed" if verdict == "ok" else "failed"
        detail = dedent("\n".join(row for row in block.splitlines() if not NOISE.fullmatch(row)))
        inner = []
        while waiting and waiting[-1][0] > depth:
            child = waiting.pop()[1]
            inner.append(replace(child, id=f"{title} > {child.id}"))
        waiting += [(depth, case) for case in reversed(inner)]
        if SCRIPT.fullmatch(title) and not depth:
            # Node reports a file as a test of its own when it crashes, holds no tests or exits early.
            if status == "failed":
                waiting.append(
                    (depth, Case(title, status, file=title, detail=_printed(output, point.start())))
                )
        elif not inner or (status == "failed" and all(case.status != "failed" for case in inner)):
            waiting.append((depth, Case(title, status, title, detail=detail)))
    return (case for _, case in waiting)


def _printed(output: str, end: int) -> str:
    """The comments just before this place, which hold what a crashed file wrote."""
    recent = output[max(0, end - 4000) : end].rpartition("  ...\n")[2]
    return "\n".join(
        line[2:] for line in recent.splitlines() if line.startswith("# ") and "Subtest" not in line
    )
