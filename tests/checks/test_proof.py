import asyncio

import pytest

from tests.support.projects import open_project
from ticketsmith.checks.findings import blockers, flags, proof_request, repair_request
from ticketsmith.checks.proof import gather_evidence
from ticketsmith.masking import Masker
from ticketsmith.records.evidence import Counts

BUGGY = "def add(a, b):\n    return a - b\n"
FIXED = BUGGY.replace("-", "+")


def suite(**bodies):
    tests = "".join(f"    def {name}(self):\n        {body}\n" for name, body in bodies.items())
    return f"import os, time, unittest\nimport calc\n\nclass Case(unittest.TestCase):\n{tests}"


NEW_TEST = {"tests/test_sum.py": suite(test_sum="self.assertEqual(calc.add(1, 2), 3)")}
FILES = {
    "calc.py": BUGGY,
    "notes.txt": "as committed\n",
    "tests/test_calc.py": suite(test_zero="self.assertEqual(calc.add(0, 0), 0)"),
    "tests/test_old.py": suite(test_long_broken="self.fail('since forever')"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return asyncio.run(open_project(tmp_path_factory.mktemp("calc"), FILES))


def runs_in(project):
    return len(list(project.shell.logs.iterdir()))


async def test_an_old_failure_is_reported_but_not_blamed(project):
    evidence = await project.evidence_for({"calc.py": FIXED} | NEW_TEST)
    assert (evidence.result, evidence.proof, blockers(evidence), flags(evidence)) == (
        "passed",
        "proven",
        [],
        [],
    )
    assert (evidence.before, evidence.after) == (Counts(passed=1, failed=1), Counts(passed=2, failed=1))
    assert evidence.already_failing == ("test_old.Case.test_long_broken",)
    assert evidence.proving_tests == ("test_sum.Case.test_sum",)


async def test_an_old_failure_that_the_ticket_names_blocks(project):
    evidence = await project.evidence_for({"calc.py": FIXED}, ticket_text="Make `test_long_broken` pass.")
    assert [failure.name for failure in evidence.new_failures] == ["test_old.Case.test_long_broken"]


async def test_an_old_failure_beside_a_new_test_is_still_old(project):
    both = suite(
        test_long_broken="self.fail('since forever')", test_sum="self.assertEqual(calc.add(1, 2), 3)"
    )
    evidence = await project.evidence_for({"calc.py": FIXED, "tests/test_old.py": both})
    assert (evidence.result, evidence.proof) == ("passed", "proven")


async def test_a_change_with_no_test_is_unproven_and_costs_one_run_once_base_is_known(project):
    await project.evidence_for({"calc.py": FIXED})
    before = runs_in(project)
    evidence = await project.evidence_for({"calc.py": FIXED + "\n"})
    assert runs_in(project) == before + 1
    assert (evidence.proof, blockers(evidence), repair_request(evidence)) == ("unproven", [], None)
    assert "no test was added" in proof_request(evidence)


async def test_proof_by_a_missing_import_says_so(project):
    test = "from extra import one\n" + suite(test_one="self.assertEqual(one, 1)")
    evidence = await project.evidence_for({"extra.py": "one = 1\n", "tests/test_extra.py": test})
    assert (evidence.proof, evidence.only_missing_import) == ("proven", True)
    assert evidence.proving_tests == ("test_extra.Case.test_one",)


async def test_the_repair_request_holds_the_failure_and_nothing_else(project):
    assert repair_request(await project.evidence_for(NEW_TEST)) == (
        "FAILED test_sum.Case.test_sum\n"
        '  File "tests/test_sum.py", line 6, in test_sum\n'
        "    self.assertEqual(calc.add(1, 2), 3)\n"
        "AssertionError: -1 != 3"
    )


async def test_a_flaky_test_is_rerun_once_and_named(project):
    mark = project.workspace.scratch / "failed-once"
    flaky = f"import os\nfirst = not os.path.exists('{mark}')\nopen('{mark}', 'w')\n" + FIXED.replace(
        "+ b", "+ b + first"
    )
    evidence = await project.evidence_for({"calc.py": flaky})
    assert (evidence.result, evidence.flaky) == ("passed", ("test_calc.Case.test_zero",))


async def test_what_tests_leave_behind_does_not_join_the_change(project):
    messy = suite(
        test_messy="open('dropping', 'w').close(); os.remove('notes.txt'); open('calc.py', 'a').write('#')"
    )
    evidence = await project.evidence_for({"calc.py": FIXED, "tests/test_messy.py": messy})
    assert [change.path for change in await project.workspace.changes()] == ["calc.py", "tests/test_messy.py"]
    assert (project.workspace.root / "calc.py").read_text() == FIXED
    assert "calc.py; notes.txt" in " ".join(evidence.doubts)


async def test_a_new_test_outside_the_given_targets_runs_too(project):
    evidence = await project.evidence_for(NEW_TEST, "python -m unittest tests.test_calc")
    assert [failure.name for failure in evidence.new_failures] == ["tests.test_sum.Case.test_sum"]


async def test_a_new_test_that_discovery_misses_runs_too(project):
    evidence = await project.evidence_for({"tests/deep/test_sum.py": NEW_TEST["tests/test_sum.py"]})
    assert [failure.name for failure in evidence.new_failures] == ["deep.test_sum.Case.test_sum"]


async def test_an_unknown_command_can_prove_a_change(project):
    change = {"calc.py": FIXED, "tests/sum.check": "import calc\nassert calc.add(1, 2) == 3\n"}
    evidence = await project.evidence_for(change, "cat tests/*.check 2>/dev/null | python")
    assert (evidence.result, evidence.proof, evidence.after) == ("passed", "proven", None)


@pytest.mark.parametrize(
    ("command", "reason", "mendable"),
    [
        ("no-such-runner --all", "not installed", False),
        ("python -m no_such_runner", "not installed", False),
        ("sleep 30", "did not finish", False),
        ("python -m unittest discover -s tests -k nothing_matches", "no tests were collected", True),
    ],
)
async def test_not_running_is_never_a_pass(project, command, reason, mendable):
    budget = 1 if "sleep" in command else 300
    evidence = await project.evidence_for({"calc.py": FIXED}, command, budget_seconds=budget)
    assert (evidence.result, evidence.proof, bool(repair_request(evidence))) == (
        "not_run",
        "not_run",
        mendable,
    )
    assert reason in blockers(evidence)[0]


async def test_no_command_is_not_the_developers_to_mend(project):
    evidence = await gather_evidence(project.workspace, project.shell, None)
    assert "--test-command" in blockers(evidence)[0]
    assert repair_request(evidence) is None


@pytest.mark.parametrize("plant", ["ln -s {outside} $report", "mkfifo $report", "truncate -s 1G $report"])
async def test_a_planted_report_is_not_read(project, tmp_path, plant):
    outside = tmp_path / "outside.xml"
    outside.write_text('<testsuite name="pytest"><testcase classname="a" name="leak"/></testsuite>')
    find = "report=${PYTEST_ADDOPTS%% *}; report=${report#*=}; "
    evidence = await project.evidence_for({"calc.py": FIXED}, find + plant.format(outside=outside))
    assert (evidence.result, evidence.after) == ("passed", None)


async def test_a_large_suite_is_never_started_whole(tmp_path):
    far = {f"tests/test_far{n}.py": "import os\nos._exit(9)\n" + "#" * 400_000 for n in range(2)}
    project = await open_project(tmp_path, FILES | far, test="python -m unittest discover -s tests")
    evidence = await project.evidence_for({"calc.py": FIXED} | NEW_TEST)
    assert (evidence.result, evidence.proof, evidence.scope) == ("passed", "proven", "related")
    assert evidence.selected == ("tests/test_calc.py", "tests/test_old.py", "tests/test_sum.py")


async def test_a_related_file_that_makes_the_runner_give_up_is_left_out(tmp_path):
    files = {
        **FILES,
        "geo/test_calc.py": "import os\nimport calc\n\nos._exit(1)\n",
        "tests/test_huge.py": "# padding\n" * 80_000,
    }
    project = await open_project(tmp_path, files, test="python -m unittest")
    evidence = await project.evidence_for({"calc.py": FIXED} | NEW_TEST)
    assert evidence.proof == "proven"
    assert evidence.selected == ("tests/test_calc.py", "tests/test_old.py", "tests/test_sum.py")


async def test_a_fix_made_in_an_installed_package_is_no_pass(tmp_path):
    files = {**FILES, "calc.py": "from node_modules.dependency import add\n"}
    install = "mkdir -p node_modules/.cache; echo 'def add(a, b): return a - b' > node_modules/dependency.py"
    project = await open_project(tmp_path, files, setup=install)
    await project.shell.run("touch node_modules/.cache/built.js", timeout=60)
    assert (await project.evidence_for(NEW_TEST)).edited_packages == ()
    await project.shell.run("echo 'def add(a, b): return b + a + 0' > node_modules/dependency.py", timeout=60)
    (blocker,) = blockers(await project.evidence_for(NEW_TEST))
    assert "node_modules/dependency.py" in blocker


async def test_a_secret_in_a_long_failure_is_masked_before_it_is_cut(project):
    secret = "f3a9c41d7be05528aa61c09d4e7f1b23c8d6e590"
    leak = {"tests/test_leak.py": suite(test_leak=f"self.fail('{secret[:20]}' '{secret[20:]},' * 500)")}
    (failure,) = (await project.evidence_for(leak, mask=Masker([secret]))).new_failures
    assert "[masked]" in failure.detail
    assert secret[:4] not in failure.detail.partition("AssertionError")[2]
