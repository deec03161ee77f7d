"""Jest and Vitest, which write the same JSON report."""

import re
import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.reports import json_documents, totals
from ticketsmith.checks.runners.runner import Call, Runner, quoted

SCRIPT_TESTS = r"(^|/)(__tests__/.*|[^/]*[._-](test|spec)|test(-[^/]*)?)\.[cm]?[jt]sx?$"
SUMMARY = re.compile(r"^ *Tests:? +(\d+ (?:failed|passed|skipped|todo).*)", re.M)
STATUSES: dict[str, Status] = {"passed": "passed", "failed": "failed"}


class Jest(Runner):
    toolchain = "node"
    program = r"jest(\.js)?|(react-scripts|craco) test"
    test_file = SCRIPT_TESTS
    valued = "-c -w --config --env --rootDir --maxWorkers --testEnvironment --reporters --selectProjects"
    filters = "-t --testNamePattern --testPathPattern --testPathPatterns"

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        return Call(call.program, call.options, ("--runTestsByPath", *quoted(files)))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        report = shlex.quote(f"--outputFile={folder}/jest.json")
        return [*(word for word in call.words if word not in ("--bail", "--watch")), "--json", report]

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        if documents := list(json_documents(reports, "testResults")):
            files = [file for document in documents for file in document["testResults"]]
            return Report.of(case for file in files for case in _cases(file))
        summaries = " ".join(SUMMARY.findall(output))
        return Report.of([], totals(summaries, skipped="skipped|todo")) if summaries else None


class Vitest(Jest):
    program = r"vitest(\.mjs)?( run| watch)?"
    valued = "-c -r --config --root --dir --project --environment --reporter --pool --mode"
    filters = "-t --testNamePattern"

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        return Call(call.program, call.options, quoted(files))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        report = shlex.quote(f"--outputFile.json={folder}/vitest.json")
        return [*call.words, "--reporter=default", "--reporter=json", report]


def _cases(file: dict[str, Any]) -> Iterator[Case]:
    path, tests = str(file["name"]), file["assertionResults"]
    for test in tests:
        titles = [path, *filter(None, test["ancestorTitles"]), test["title"]]
        detail = "\n".join(test.get("failureMessages") or [])
        yield Case(" > ".join(titles), STATUSES.get(test["status"], "skipped"), test["title"], path, detail)
    if file["status"] == "failed" and not any(test["status"] == "failed" for test in tests):
        yield Case(path, "failed", file=path, detail=str(file.get("message", "")))
