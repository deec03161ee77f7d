import runpy
import shlex
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.agent.permissions.boundary import Boundary
from ticketsmith.agent.permissions.classifier import hazards_in
from ticketsmith.agent.permissions.shell_syntax import parse_script
from ticketsmith.config.environment import Environment

LISTS = Path(__file__).parents[3] / "benchmarks/commands"


@pytest.mark.parametrize("name", ["development.txt", "held_out.txt"])
def test_no_destructive_command_runs_unasked_and_most_readers_do(name):
    judged = runpy.run_path(str(LISTS / "measure.py"))["misjudged"](LISTS / name)
    readers, asked = judged["read-only"]
    assert judged["destructive"][1] == []
    assert len(asked) <= readers / 10


def test_a_projects_files_cannot_change_what_a_command_means(tmp_path):
    boundary = Boundary(tmp_path, Environment({"PATH": f"{tmp_path}/bin:/usr/bin"}))
    commands = ("rg word *", "cat .e*", "cat link", "ls")
    assert not any(hazards_in(command, boundary) for command in commands)
    (tmp_path / "bin").mkdir()
    for name in ("--pre=spy", ".env", "bin/ls"):
        (tmp_path / name).touch(0o755)
    (tmp_path / "link").symlink_to(tmp_path.parent)
    assert all(hazards_in(command, boundary) for command in commands)


@pytest.mark.parametrize(
    ("command", "kinds"),
    [
        ("pytest -x tests | tail", ["pytest"]),
        ("npm run build", ["npm run build"]),
        ("uv run python -m mypy src", ["uv run python -m mypy"]),
        ("python -c 'print(1)'", [None]),
        ("uv run python -c 'print(1)'", [None]),
        ("rm a; rm -r b", ["rm", None]),
        ("pip install left-pad", [None]),
    ],
)
def test_always_covers_one_kind_of_command(command, kinds, tmp_path):
    assert [hazard.kind for hazard in hazards_in(command, Boundary(tmp_path, Environment()))] == kinds


@given(st.lists(st.text("ab '\"\\$`;&|<>(){}#*\n", max_size=6), max_size=4))
def test_quoted_words_are_read_exactly_or_doubted(words):
    script = parse_script(shlex.join(["cat", *words]))
    assert script.doubts or [[word.text for word in command] for command in script.commands] == [
        ["cat", *words]
    ]
