import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ticketsmith.workspace.excerpt import excerpt


@pytest.mark.parametrize("runner", ["unittest", "pytest"])
def test_verbose_log_shrinks_to_its_failure(tmp_path, runner):
    cases = (f"    def test_{n}(self):\n        self.assertEqual({n} == 250, False)\n" for n in range(600))
    (tmp_path / "test_it.py").write_text("import unittest\nclass Many(unittest.TestCase):\n" + "".join(cases))
    command, no_plugins = [sys.executable, "-m", runner, "-v"], {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=tmp_path, env=no_plugins, capture_output=True, text=True)
    short = excerpt(done.stdout + done.stderr, log=Path("1.log"))
    assert len(short) < 2200 < 20_000 < len(done.stdout + done.stderr)
    for part in ("self.assertEqual(250 == 250, False)", "AssertionError: True != False", "1.log"):
        assert part in short


def test_short_source_is_left_whole():
    source = "    raise ValueError('error: no')\n\n" * 240
    assert excerpt(source) == source


def test_failure_amid_noise_survives():
    assert "KeyError: 'x'" in excerpt("noise\n" * 9000 + "KeyError: 'x'\n" + "noise\n" * 9000)


def test_colours_and_redraws_go():
    assert excerpt("\x1b[31mred\x1b[0m\r\n10%\r100%\n") == "red\n100%\n"


def test_one_huge_line_keeps_both_ends():
    assert excerpt("first" + "x" * 2_000_000 + "last").split("\n")[0].replace("x", "").endswith("cut]last")


@given(
    st.lists(st.sampled_from(["a ... ok\n", "FAIL: a\n", "x" * 700, "\n", "\r"]), max_size=200),
    st.integers(1, 3000),
)
def test_limit_always_holds(parts, limit):
    assert len(excerpt("".join(parts), limit)) <= limit
