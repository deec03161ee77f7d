"""Maven and Gradle, read from the JUnit reports that they leave in the build folder."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.reports import junit_cases, xml_documents
from ticketsmith.checks.runners.runner import Call, Runner


class Maven(Runner):
    toolchain = "maven"
    program = r"mvnw?"
    test_file = r"(^|/)(Test\w*|\w*(Tests?|TestCase|Spec))\.(java|kt|scala|groovy)$"
    valued = "-pl -P -f -s -T --projects --file --settings"
    filters = "-Dtest"
    names_files = False
    leaves_reports = "*/target/*-reports/TEST-*.xml"
    targets_are_files = False

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        classes = shlex.quote("-Dtest=" + ",".join(PurePosixPath(path).stem for path in files))
        return Call(call.program, call.options, filters=(classes, "-Dsurefire.failIfNoSpecifiedTests=false"))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        return [*call.words, "--batch-mode", "--offline", "-Dmaven.test.failure.ignore=true"]

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        suites = [suite for suite in xml_documents(reports, "testsuite") if suite.get("name") != "pytest"]
        # A module that does not compile, or a JVM that exits, leaves the reports of those before it.
        broke = re.search(
            r"COMPILATION ERROR|Compilation (failed|error)|forked VM terminated|finished with non-zero",
            output,
        )
        return Report.of(junit_cases(suites, _case), finished=not broke) if suites else None


class Gradle(Maven):
    toolchain = "gradle"
    program = r"gradlew?"
    valued = "-p -x --project-dir --exclude-task"
    filters = "--tests"
    leaves_reports = "*/build/test-results/*/TEST-*.xml"

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        """`--tests` fails in each subproject that has no such class, so it suits only a single project."""
        if call.options[-1:] != ("test",) or not all(path.startswith("src/") for path in files):
            return None
        classes = [f"--tests {shlex.quote(PurePosixPath(path).stem)}" for path in files]
        return Call(call.program, call.options, filters=tuple(classes))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        return [*call.words, "--continue", "--offline", "--console=plain"]


def _case(element: Element, status: Status, detail: str) -> Case:
    owner, name = element.get("classname", ""), element.get("name", "")
    return Case(f"{owner}.{name}", status, re.split(r"[(\[{]", name)[0] or name or owner, detail=detail)
