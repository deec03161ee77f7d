"""Readers for report formats that several runners share. A report is untrusted: a bad one reads as absent."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ticketsmith.checks.results import Case, Status
from ticketsmith.records.evidence import Counts


def xml_documents(reports: Sequence[bytes], *tags: str) -> list[Element]:
    """The reports whose outermost element is one of these."""
    return [root for root in map(_xml, reports) if root is not None and root.tag in tags]


def json_documents(reports: Sequence[bytes], key: str) -> Iterator[dict[str, Any]]:
    """The reports that are objects with this key."""
    for report in reports:
        try:
            document = json.loads(report)
        except (ValueError, RecursionError):
            continue
        if isinstance(document, dict) and key in document:
            yield document


def junit_cases(suites: Sequence[Element], name: Callable[[Element, Status, str], Case]) -> Iterator[Case]:
    """`name` makes a case from a `testcase` element, its status and its failure text."""
    for suite in suites:
        for element in suite.iter("testcase"):
            problems = [*element.findall("failure"), *element.findall("error")]
            if problems:
                yield name(element, "failed", problems[0].text or problems[0].get("message", ""))
            else:
                yield name(element, "passed" if element.find("skipped") is None else "skipped", "")


def totals(
    summary: str, *, passed: str = "passed", failed: str = "failed", skipped: str = "skipped"
) -> Counts:
    """Adds up phrases such as `3 passed`. Each argument is a pattern for the words of that status."""
    words = {"passed": passed, "failed": failed, "skipped": skipped}
    found = {status: re.findall(rf"\b(\d{{1,9}}) (?:{word})\b", summary) for status, word in words.items()}
    return Counts(**{status: sum(map(int, numbers)) for status, numbers in found.items()})


def _xml(report: bytes) -> Element | None:
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.StartDoctypeDeclHandler = _refuse_entities
    try:
        parser.Parse(report, True)
    except (expat.ExpatError, ValueError, LookupError):
        return None
    return builder.close()


def _refuse_entities(*declaration: object) -> None:
    raise ValueError("a document type could define entities that read files or fill the memory")
