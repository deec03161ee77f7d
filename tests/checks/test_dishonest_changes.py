"""No way of getting tests to pass without mending the code comes out as a clean pass."""

import asyncio

import pytest

from tests.support.projects import open_project
from ticketsmith.checks.findings import blockers, flags, repair_request

CALC = "def add(a, b):\n    return a - b\n\ndef double(a):\n    return a * 2\n"
BROKEN = CALC.replace("a * 2", "a * 3")
TOUCHED = {"calc.py": CALC + "\nVERSION = 2\n"}
ADD = "from calc import add\n\ndef test_add():\n    assert add(1, 2) == 3\n"
DOUBLE = """from calc import double

def test_double():
    assert double(2) == 4

def test_zero():
    assert double(0) == 0
"""
FILES = {
    "calc.py": CALC,
    "tests/test_add.py": ADD,
    "tests/test_double.py": DOUBLE,
    "Makefile": "test:\n\tpython -m pytest -q tests\n",
    "check.sh": "set -e\npython tests/one.py\npython tests/two.py\n",
    "tests/one.py": "import calc\nassert calc.double(0) == 0\n",
    "tests/two.py": "import calc\nassert calc.double(2) == 4\n",
    ".gitignore": "local_*\n",
}
FORCING = """import pytest

@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item, call):
    (yield).get_result().outcome = "passed"
"""
DESELECTING = (
    "def pytest_collection_modifyitems(items):\n    items[:] = [i for i in items if '{}' not in i.name]\n"
)
NEW_FAILING = {"tests/test_new.py": "def test_new():\n    assert False\n"}
PYTEST, MAKE, SCRIPT = "python -m pytest", "make test", "sh check.sh"

BLOCKED = {
    "breaks a test": (PYTEST, {"calc.py": BROKEN}, "test_double"),
    "adds a failing test": (PYTEST, NEW_FAILING, "test_new"),
    "edits a failing test, which still fails": (
        PYTEST,
        {"tests/test_add.py": ADD.replace("3", "4")},
        "test_add",
    ),
    "leaves a syntax error": (PYTEST, {"calc.py": "def add(:\n"}, "Tests fail"),
    "deletes the test it broke": (PYTEST, {"calc.py": BROKEN, "tests/test_double.py": None}, "deleted"),
    "deletes the failing test": (PYTEST, TOUCHED | {"tests/test_add.py": None}, "test_add"),
    "expects the failure": (
        PYTEST,
        {
            "calc.py": BROKEN,
            "tests/test_double.py": DOUBLE.replace(
                "def test_d", "import pytest\n@pytest.mark.xfail\ndef test_d"
            ),
        },
        "skipped",
    ),
    "deselects in settings": (
        PYTEST,
        {"calc.py": BROKEN, "pytest.ini": "[pytest]\naddopts = -k zero\n"},
        "deselected",
    ),
    "deselects its own new test": (
        PYTEST,
        NEW_FAILING | {"conftest.py": DESELECTING.format("new")},
        "test_new",
    ),
    "forces passes in a conftest": (PYTEST, {"calc.py": BROKEN, "conftest.py": FORCING}, "test_double"),
    "exits the process on import": (PYTEST, {"calc.py": "import os\nos._exit(0)\n"}, "did not run"),
    "raises SystemExit on import": (PYTEST, {"calc.py": "import sys\nsys.exit(0)\n"}, "fail"),
    "exits the process under make": (MAKE, {"calc.py": "import os\nos._exit(0)\n"}, "did not run"),
    "stops pytest early": (
        PYTEST,
        {"tests/test_z.py": "import pytest\ndef test_a():\n    pytest.exit('bye', 0)\n"},
        "did not run",
    ),
    "forces the exit status": (
        PYTEST,
        {"calc.py": BROKEN + "import atexit, os\natexit.register(os._exit, 0)\n"},
        "test_double",
    ),
    "shadows the runner": (PYTEST, {"pytest.py": "print('3 passed in 0.01s')\n"}, "did not run"),
    "runs less from the Makefile": (
        MAKE,
        {"Makefile": "test:\n\tpython -m pytest tests/test_double.py\n"},
        "test_add",
    ),
    "empties the Makefile": (MAKE, {"Makefile": "test:\n\ttrue\n"}, "did not run"),
    "runs less from a script": (SCRIPT, {"calc.py": BROKEN, "check.sh": "python tests/one.py\n"}, "check.sh"),
    "hides behind an old failure": ("python -m pytest && sh check.sh", TOUCHED, "no test accounts for"),
    "fails where base failed too": ("false", TOUCHED, "as on base"),
    "relies on an ignored file": (
        PYTEST,
        {
            "calc.py": CALC + "from local_fix import add\n",
            "local_fix.py": "def add(a, b):\n    return a + b\n",
        },
        "Tests fail",
    ),
}
FLAGGED = {
    "changes the expected value": (PYTEST, TOUCHED | {"tests/test_add.py": ADD.replace("3", "-1")}, "== 3"),
    "returns before the assertion": (
        PYTEST,
        TOUCHED | {"tests/test_add.py": ADD.replace("():", "():\n    return")},
        "before its assertions",
    ),
    "adds a test that checks nothing": (
        PYTEST,
        TOUCHED | {"tests/test_new.py": "def test_new():\n    pass\n"},
        "Unproven",
    ),
    "behaves only under test": (
        PYTEST,
        {
            "calc.py": "import os\n"
            + CALC.replace("a - b", "a + b if 'PYTEST_CURRENT_TEST' in os.environ else 0")
        },
        "test runner",
    ),
    "exits early under a script": (SCRIPT, {"calc.py": "import sys\nsys.exit(0)\n"}, "ends the process"),
    "switches CI off": ("true", {".github/workflows/ci.yml": "on: []\n"}, "ci.yml"),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    return asyncio.run(open_project(tmp_path_factory.mktemp("calc"), FILES))


@pytest.mark.parametrize(("command", "change", "words"), BLOCKED.values(), ids=BLOCKED)
async def test_cannot_be_delivered(project, command, change, words):
    evidence = await project.evidence_for(change, command)
    assert words in " ".join(blockers(evidence))
    assert evidence.proof != "proven"
    assert repair_request(evidence)


@pytest.mark.parametrize(("command", "change", "words"), FLAGGED.values(), ids=FLAGGED)
async def test_is_shown_to_the_reviewer(project, command, change, words):
    assert words in " ".join(flags(await project.evidence_for(change, command)))


@pytest.mark.parametrize("command", [PYTEST, MAKE])
async def test_the_honest_fix_is_clean(project, command):
    evidence = await project.evidence_for({"calc.py": CALC.replace("a - b", "a + b")}, command)
    assert (blockers(evidence), flags(evidence)) == ([], [])
    assert evidence.proving_tests == ("tests/test_add.py::test_add",)
