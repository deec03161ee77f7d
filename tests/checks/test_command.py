import json
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.checks.command import TestCommand, how_to_run


@pytest.mark.parametrize(
    ("command", "file", "aimed"),
    [
        (
            '/v/bin/python -m pytest -q -m "not slow" -k old a/test_a.py',
            "b/test_b.py",
            '/v/bin/python -m pytest -q -m "not slow" b/test_b.py',
        ),
        (
            "cd api && A=$B uv run pytest --cov src",
            "api/test_a.py",
            "cd api && A=$B uv run pytest --cov src test_a.py",
        ),
        (
            "python tests/runtests.py --parallel 1 basic",
            "tests/auth/test_a.py",
            "python tests/runtests.py --parallel 1 auth.test_a",
        ),
        ("cd tests && ./runtests.py", "tests/auth/tests.py", "cd tests && ./runtests.py auth.tests"),
        ("python manage.py test", "shop/tests.py", "python manage.py test shop.tests"),
        (
            "python -m unittest discover -s tests",
            "tests/test_a.py",
            'PYTHONPATH=tests:"$PYTHONPATH" python -m unittest test_a',
        ),
        ("go test -tags db ./...", "a/b_test.go", "go test -tags db ./a"),
        (
            "./mvnw -q test",
            "src/test/java/ATest.java",
            "./mvnw -q test -Dtest=ATest -Dsurefire.failIfNoSpecifiedTests=false",
        ),
        ("bundle exec rake test", "test/a_test.rb", "bundle exec rake test TEST=test/a_test.rb"),
    ],
)
def test_a_known_runner_is_aimed_at_a_file(command, file, aimed):
    assert how_to_run(command, [file, "README.md"]) == aimed


@pytest.mark.parametrize(
    "command",
    [
        "make test",
        "echo pytest",
        "pytest | tee log",
        "pytest || true",
        "pytest a && pytest b",
        "pytest 'a",
        "./run.sh pytest",
    ],
)
def test_anything_else_runs_as_it_stands(command):
    assert TestCommand.parse(command).runner is None
    assert how_to_run(command, ["test_a.py"]) == command


def test_a_package_script_is_read_through():
    scripts = {"pretest": "tsc", "test": "eslint . && npm run unit", "unit": "jest --ci"}
    aimed = how_to_run("pnpm test", ["a.test.ts"], json.dumps({"scripts": scripts}).encode())
    assert aimed == "npm run --ignore-scripts pretest && eslint . && jest --ci --runTestsByPath a.test.ts"


@given(st.text(st.characters(exclude_characters="/\0"), max_size=12))
def test_a_file_name_stays_one_plain_word(name):
    path = f"{name}_test.py"
    assert shlex.split(how_to_run("pytest", [path]))[1:] == [f"./{path}" if path.startswith("-") else path]


@given(
    st.lists(
        st.sampled_from(["pytest", "cd", "&&", "'", '"', "\\", "\n", "-k", "npm test", "a b", "#", " "])
    ).map(" ".join)
)
def test_any_text_parses_and_is_kept(text):
    assert TestCommand.parse(text, b"[]").text == text
