"""dotnet test, read from its TRX reports."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from xml.etree.ElementTree import Element

from ticketsmith.checks.results import Case, Report, Status
from ticketsmith.checks.runners.reports import xml_documents
from ticketsmith.checks.runners.runner import Call, Runner

STATUSES: dict[str, Status] = {"Passed": "passed", "NotExecuted": "skipped", "Inconclusive": "skipped"}


class Dotnet(Runner):
    toolchain = "dotnet"
    program = r"dotnet test"
    test_file = r"(Tests?|Specs?|Facts|Fixture)\.(cs|fs|vb)$"
    filters = "--filter"
    names_files = False
    targets_are_files = False

    def aim(self, call: Call, files: Sequence[str]) -> Call | None:
        classes = "|".join(f"FullyQualifiedName~{PurePosixPath(path).stem}" for path in files)
        return Call(call.program, call.options, filters=("--filter", shlex.quote(classes)))

    def reporting(self, call: Call, folder: Path) -> list[str]:
        return [
            *call.words,
            "--no-restore",
            "--logger",
            "trx",
            "--results-directory",
            shlex.quote(str(folder)),
        ]

    def read(self, output: str, reports: Sequence[bytes]) -> Report | None:
        runs = xml_documents(reports, "TestRun")
        cases = [_case(result) for run in runs for result in run.iter("UnitTestResult")]
        broke = re.search(r"Test Run Aborted|: error [A-Z]+\d+:", output)
        return Report.of(cases, finished=not broke) if runs else None


def _case(result: Element) -> Case:
    test = result.get("testName", "")
    detail = "\n".join(result.findtext(f"Output/ErrorInfo/{part}", "") for part in ("Message", "StackTrace"))
    name = test.partition("(")[0].rpartition(".")[2] or test
    return Case(test, STATUSES.get(result.get("outcome", ""), "failed"), name, detail=detail.strip())
