import re

from ticketsmith.agent.tools.grep import Grep
from ticketsmith.agent.tools.read_file import ReadFile
from ticketsmith.agent.tools.run_shell import RunShell


async def test_exit_status_is_given_only_for_a_failure(bench):
    assert await RunShell(command="echo hi").run(bench) == "hi"
    assert await RunShell(command="true").run(bench) == "(no output)"
    assert await RunShell(command="echo no >&2; exit 3").run(bench) == "no\n[exit 3]"


async def test_colours_and_stray_bytes_become_plain_text(bench):
    assert await RunShell(command=r"printf '\033[31mred\033[0m caf\351'").run(bench) == "red caf\ufffd"


async def test_command_that_runs_too_long_is_stopped(bench):
    assert "Stopped after 0.3 s" in await RunShell(command="sleep 60", timeout=0.3).run(bench)


async def test_what_was_cut_can_be_read_from_the_log(bench):
    shown = await RunShell(command="seq 50000").run(bench)
    assert "25000" not in shown
    log = re.search(r"/\S+\.log", shown)[0]
    assert await ReadFile(path=log, start=25000, end=25000).run(bench) == "25000 25000"
    assert (await Grep(pattern="^25000$", path=log).run(bench)).endswith("25000: 25000")


async def test_write_before_the_plan_says_that_the_plan_comes_first(bench, root):
    bench.writable = False
    assert "call plan first" in await RunShell(command="touch a.txt").run(bench)
    assert not (root / "a.txt").exists()
    assert "plan" not in await RunShell(command="false").run(bench)
