"""SymPy's own `bin/test`, read from its verbose output."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.reports import totals
from ticketsmith.checks.runners.runner import Call, Runner

FILE = re.compile(r"^(\S+\.py)\[[\d?]+\]", re.M)
VERDICT = re.compile(r"^(test_\w+) (?:.* )?(ok|[FEfXswTK])(?: +\[(?:OK|FAIL)\])? *$", re.M)
FAILURE = re.compile(r"^_* (\S+\.py)(?::(\w+))? _*\n(Traceback.*\n(?:.+\n)+)", re.M)
STATUSES: dict[str, Status] = {"ok": "passed", "X": "passed"}


class Sympy(Runner):
    toolchain = "python"
    program = r"(?<=python )bin/test|(?<=python3 )bin/test"
    test_file = r"(^|/)test_[^/]*\.py$"
    valued = "-t --types --seed --timeout --split --rerun"
    filters = "-k"

    def reporting(self, call: Call, folder: Path) -> list[str]:
        return [*call.program, "--verbose", "--no-colors", *call.options, *call.targets, *call.filters]

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        if "= test process starts =" not in output:
            return None
        cases = {case.id: case for case in _verdicts(output)}
        for file, name, detail in FAILURE.findall(output):
            test = f"{file}::{name}" if name else file
            cases[test] = Case(test, "failed", name, file, detail)
        _, finished, summary = output.rpartition("tests finished: ")
        counted = totals(" ".join(summary.split()), failed="failed|exceptions")
        return Report.of(cases.values(), counted, finished=bool(finished))


def _verdicts(output: str) -> Iterator[Case]:
    parts = FILE.split(output)
    for file, lines in zip(parts[1::2], parts[2::2], strict=True):
        for name, verdict in VERDICT.findall(lines):
            yield Case(f"{file}::{name}", STATUSES.get(verdict, "skipped"), name, file)
