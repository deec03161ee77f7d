"""pytest, read from its JUnit report."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from xml.etree.ElementTree import Element

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.reports import junit_cases, totals, xml_documents
from ticketsmith.checks.runners.runner import Call, Runner

SUMMARY = re.compile(
    r"^(?:=+ )?((?:\d+ [a-z ]{1,20}, ){0,9}\d+ [a-z ]{1,20}|no tests ran) in [\d.]+ ?s", re.M
)
STOPPED_EARLY = re.compile(r"^!{3,} (stopping after|Interrupted|KeyboardInterrupt|_pytest|xdist)", re.M)
FAILED_LINE = re.compile(r"^(?:FAILED|ERROR) (\S+\.py\b.*?)(?: - (.*))?$", re.M)


class Pytest(Runner):
    toolchain = "python"
    program = r"py\.?test(-3)?"
    test_file = r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"
    valued = """-m -p -c -o -W -n -r --tb --rootdir --ignore --ignore-glob --deselect --cov --cov-report
        --cov-config --ds --dist --basetemp --junitxml --junit-xml --import-mode --color --capture
        --log-level --log-cli-level --confcutdir --override-ini --numprocesses --asyncio-mode"""
    filters = "-k"

    def reporting(self, call: Call, folder: Path) -> list[str]:
        return [*call.words, *_report_options(folder), "--tb=short", "--maxfail=0"]

    def variables(self, folder: Path) -> Mapping[str, str]:
        return {"PYTEST_ADDOPTS": " ".join([*_report_options(folder), "--tb=short"])}

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        suites = [
            suite
            for document in xml_documents(reports, "testsuites", "testsuite")
            for suite in document.iter("testsuite")
            if suite.get("name") == "pytest"
        ]
        summaries = SUMMARY.findall(output)
        if not suites and not summaries:
            return Report(finished=False) if "= test session starts =" in output else None
        finished = not STOPPED_EARLY.search(output)
        cases = list(junit_cases(suites, _case))
        if suites and len(summaries) < 2:
            return Report.of(cases, finished=finished)
        # A script that starts pytest twice keeps only the last report, but prints every summary.
        reported = {case.id for case in cases}
        cases += [_failure(test, why) for test, why in FAILED_LINE.findall(output) if test not in reported]
        counted = totals(
            " ".join(summaries), passed="x?passed", failed="failed|errors?", skipped="skipped|xfailed"
        )
        return Report.of(cases, counted, finished=finished)


def _report_options(folder: Path) -> list[str]:
    return [
        shlex.quote(f"--junitxml={folder}/pytest.xml"),
        "-o junit_family=xunit1 -o junit_suite_name=pytest --continue-on-collection-errors",
    ]


def _case(element: Element, status: Status, detail: str) -> Case:
    name, owner, file = element.get("name", ""), element.get("classname", ""), element.get("file", "")
    if not owner:
        file = file or name.replace(".", "/") + ".py"
        return Case(file, status, file=file, detail=detail)
    module = file.removesuffix(".py").replace("/", ".")
    if not f"{owner}.".startswith(f"{module}."):  # An inherited test is filed under its base class.
        module = ".".join(takewhile(lambda part: not part[:1].isupper(), owner.split(".")))
        file = module.replace(".", "/") + ".py"
    classes = filter(None, owner.removeprefix(module).split("."))
    return Case("::".join([file, *classes, name]), status, name.partition("[")[0], file, detail)


def _failure(test: str, why: str) -> Case:
    file, *names = test.partition("[")[0].split("::")
    return Case(test, "failed", names[-1] if names else "", file, why)
