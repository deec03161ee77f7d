"""Reports of the runners that need downloads, and output that is easy to misread."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.checks.command import TestCommand
from ticketsmith.checks.runners.registry import RUNNERS, read_results
from ticketsmith.records.evidence import Counts

JEST = {
    "testResults": [
        {
            "name": "/r/broken.test.js",
            "status": "failed",
            "message": "Cannot find module",
            "assertionResults": [],
        },
        {
            "name": "/r/a.test.js",
            "status": "failed",
            "assertionResults": [
                {"ancestorTitles": ["add"], "title": "one", "status": "passed"},
                {"ancestorTitles": ["add"], "title": "one", "status": "failed", "failureMessages": ["no"]},
                {"ancestorTitles": [], "title": "later", "status": "todo"},
            ],
        },
    ]
}
SUREFIRE = """<testsuite name="a.ATest">
<testcase name="one" classname="a.ATest"/>
<testcase name="two" classname="a.ATest"><error message="boom"/></testcase>
<testcase name="three" classname="a.ATest"><skipped/></testcase>
</testsuite>"""
TRX = """\ufeff<?xml version="1.0" encoding="utf-8"?>
<TestRun xmlns="http://microsoft.com/schemas/VisualStudio/TeamTest/2010"><Results>
<UnitTestResult testName="A.One" outcome="Passed"/>
<UnitTestResult testName="A.Two(x: 1.5)" outcome="Timeout"/>
<UnitTestResult testName="A.Three" outcome="NotExecuted"/>
</Results></TestRun>"""
UNITTEST = f"""test_talks (a.A.test_talks)
Has a docstring. ... FAIL is only a word that it prints
ok
test_parts (a.A.test_parts) ...
  test_parts (a.A.test_parts) (n=1) ... FAIL
test_old_python (a.A) ... skipped 'not here'
test_known (a.A.test_known) ... expected failure

{"=" * 70}
FAIL: test_parts (a.A.test_parts) (n=1)
{"-" * 70}
AssertionError

{"-" * 70}
Ran 4 tests in 0.001s

FAILED (failures=1, skipped=1, expected failures=1)
"""
GO = """# shop/cart [shop/cart.test]
cart/cart_test.go:5:2: undefined: Total
FAIL\tshop/cart [build failed]
=== RUN   TestTax
    --- PASS: TestTax/zero (0.00s)
    --- FAIL: TestTax/half (0.00s)
--- FAIL: TestTax (0.00s)
FAIL\tshop/tax\t0.01s
"""
REPORTS = {
    "jest": (
        "",
        json.dumps(JEST),
        {
            "broken.test.js": "failed",
            "a.test.js > add > one": "passed",
            "a.test.js > add > one [2]": "failed",
            "a.test.js > later": "skipped",
        },
    ),
    "mvn test": (
        "",
        SUREFIRE,
        {"a.ATest.one": "passed", "a.ATest.two": "failed", "a.ATest.three": "skipped"},
    ),
    "dotnet test": ("", TRX, {"A.One": "passed", "A.Two(x: 1.5)": "failed", "A.Three": "skipped"}),
    "python manage.py test": (
        UNITTEST,
        "",
        {
            "a.A.test_talks": "passed",
            "a.A.test_parts (n=1)": "failed",
            "a.A.test_old_python": "skipped",
            "a.A.test_known": "skipped",
        },
    ),
    "go test ./...": (
        GO,
        "",
        {"shop/cart": "failed", "shop/tax TestTax/zero": "passed", "shop/tax TestTax/half": "failed"},
    ),
}


@pytest.mark.parametrize("command", REPORTS)
@pytest.mark.parametrize("is_in_a_script", [False, True])
def test_each_test_is_read(command, is_in_a_script):
    output, report, expected = REPORTS[command]
    runner = None if is_in_a_script else TestCommand.parse(command).runner
    results = read_results(runner, output, [report.encode()]).relative_to("/r")
    assert {test: case.status for test, case in results.cases.items()} == expected
    assert (results.unnamed, results.finished) == (Counts(), True)


@pytest.mark.parametrize(
    "output",
    [
        "1 failed, 2 passed in 0.1s\n==== 3 passed, 1 xfailed in 0.2s ====",
        "Ran 7 tests in 0.1s\n\nFAILED (errors=1, skipped=1)",
        "Tests:       1 failed, 1 skipped, 5 passed, 7 total",
        "7 examples, 1 failure, 1 pending",
        "7 runs, 9 assertions, 0 failures, 1 errors, 1 skips",
    ],
)
def test_a_summary_alone_gives_counts(output):
    assert read_results(None, output, []).counts == Counts(passed=5, failed=1, skipped=1)


def test_a_report_with_entities_is_refused():
    report = '<!DOCTYPE a [<!ENTITY x "one">]>' + SUREFIRE.replace('"one"', '"&x;"')
    for encoding in ("utf-8", "utf-16"):
        assert read_results(None, "", [report.encode(encoding)]) is None


def test_a_report_of_the_wrong_shape_is_unfinished():
    assert not read_results(None, "", [b'{"testResults": [{"name": 1}]}']).finished


@given(
    st.lists(st.sampled_from([*UNITTEST.splitlines(), *GO.splitlines(), "ok 1 - a", "  not ok 2", "1..2"]))
)
def test_jumbled_output_never_crashes_a_reader(lines):
    for runner in RUNNERS:
        report = read_results(runner, "\n".join(lines), [SUREFIRE.encode()[: len(lines) * 20]])
        assert report is None or report.counts.total >= len(report.cases)
