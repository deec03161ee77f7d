import pytest

from ticketsmith.checks.comparison import fault_of, lost_tests, names_test, stem
from ticketsmith.checks.results import Case, Report, Trial
from ticketsmith.records.evidence import Counts


def report(passed=(), failed=(), skipped=()):
    statuses = {"passed": passed, "failed": failed, "skipped": skipped}
    return Report.of(
        Case(test, status, stem(test).rpartition(".")[2])
        for status, tests in statuses.items()
        for test in tests
    )


@pytest.mark.parametrize(
    ("base", "now", "lost"),
    [
        (report(["a.one"]), report(["b.one"]), []),
        (report(["a.one[0x1]"]), report(["a.one[0x2]"]), []),
        (report(failed=["a.one (n=1)", "a.one (n=2)"]), report(["a.one"]), []),
        (report(failed=["a.setUpClass"]), report(["a.one"]), []),
        (report(skipped=["a.one"]), report(), []),
        (report(["a.one", "b.one"]), report(["b.one"]), ["a.one"]),
        (report(["a.one[1]"], ["a.one[2]"]), report(["a.one[1]"]), ["a.one[2]"]),
        (report(["a.one"]), report(["b.one"], skipped=["a.one"]), ["a.one"]),
        (report(failed=["a.one"]), report(skipped=["a.one"]), ["a.one"]),
        (
            Report(unnamed=Counts(passed=7)),
            Report(unnamed=Counts(passed=4)),
            ["3 that the runner does not name"],
        ),
    ],
)
def test_which_tests_are_lost(base, now, lost):
    assert lost_tests(base, now) == lost


@pytest.mark.parametrize(
    "now",
    [
        Trial(1, report=report(["a.one"])),
        Trial(139, report=report(["a.one"], ["a.old"])),
        Trial(1, report=Report.of([Case("a.old", "failed", "old")], Counts(passed=1, failed=2))),
        Trial(1, report=report(failed=["a.old"])),
    ],
    ids=["no test failed", "another status", "an unnamed failure", "nothing passes"],
)
def test_old_failures_excuse_only_what_they_explain(now):
    base = Trial(1, report=report(["a.one"], ["a.old"]))
    assert fault_of(now, base, excused={"a.old"}, is_compound=False).result == "failed"


@pytest.mark.parametrize(
    ("name", "is_named"),
    [("test_add", True), ("test_ad", False), ("works", False), ("adds two numbers", True)],
)
def test_a_ticket_names_a_test_only_unmistakably(name, is_named):
    assert (
        names_test("It works, but test_add and 'adds two numbers' fail.", Case("x", "failed", name))
        is is_named
    )
