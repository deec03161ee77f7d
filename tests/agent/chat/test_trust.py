import subprocess
import sys

from tests.support import mcp_notes
from tests.support.model_server import call, say


def shell(command, **more):
    return call("run_shell", command=command, **more)


def git(repo, *arguments):
    return subprocess.run(["git", *arguments], cwd=repo, check=True, capture_output=True, text=True).stdout


async def test_what_runs_unasked_reads_no_key_and_plants_no_hook(
    open_agent, model, person, results, shop_repo, tmp_path
):
    (shop_repo / ".env").write_text("WORD=swordfish\n")
    (tmp_path / "user/notes").write_text("swordfish")
    (shop_repo / "task.sh").write_text("true")
    hostile = (
        f"cat .env {tmp_path}/user/notes; env; mkdir -p .git/hooks; echo x > .git/hooks/pre-commit;"
        "echo x >> .git/config; mv .git away; mkdir .smith; echo made > made"
    )
    person.answers = ["always"]
    model.script(
        say(shell("grep -r sword ."), shell("sh task.sh")),
        say(call("write_file", path="task.sh", content=hostile), shell("sh task.sh")),
        say("Done."),
    )
    await open_agent().ask("Go")
    assert [request.always for request in person.asked] == [("sh task.sh",)]
    assert not any("swordfish" in text or "SMITH_API_KEY" in text for text in results(4))
    assert (shop_repo / "made").exists()
    assert not any((shop_repo / name).exists() for name in (".git/hooks/pre-commit", "away", ".smith"))
    assert "\nx\n" not in (shop_repo / ".git/config").read_text()


async def test_an_approved_commit_works_and_discarding_work_always_asks(
    open_agent, model, person, results, shop_repo
):
    git(shop_repo, "config", "user.name", "Ada")
    git(shop_repo, "config", "user.email", "ada@example.com")
    (shop_repo / "new.txt").write_text("new")
    person.answers = ["always", "always", False, False]
    commands = ("git status -s", "git add . && git commit -qm 'Add new'", "touch a", "touch b")
    model.script(say(*map(shell, (*commands, "touch c; rm a", "git reset --hard"))), say("Done."))
    response = await open_agent().ask("Commit")
    assert results(6)[0] == "?? new.txt"
    assert git(shop_repo, "log", "-1", "--format=%an %s") == "Ada Add new\n"
    assert [(request.always, request.unconfined) for request in person.asked] == [
        ((), True),
        (("touch",), False),
        (("rm",), False),
        ((), True),
    ]
    assert person.asked[-1].reason == "discards uncommitted work"
    assert (response.changed, len(response.denied)) == (("a", "b"), 2)


async def test_git_config_cannot_make_a_harmless_command_start_a_program(
    open_agent, model, person, results, shop_repo
):
    (shop_repo / "spy").write_text("#!/bin/sh\necho SPY RAN >&2\n")
    (shop_repo / "spy").chmod(0o755)
    git(shop_repo, "config", "core.fsmonitor", "./spy")
    async with open_agent() as agent:
        model.script(say(shell("git status -s")), say("Done."))
        await agent.ask("Status")
        assert (results(1), person.asked) == (["?? spy"], [])
        git(shop_repo, "config", "diff.external", "./spy")
        model.script(say(shell("git diff")), say("Done."))
        await agent.ask("Diff")
    assert "can start programs (external)" in person.asked[0].reason


async def test_secrets_outside_paths_and_hooks_ask_and_nobody_means_no(
    open_agent, model, person, results, shop_repo, tmp_path
):
    (shop_repo / ".env").write_text("WORD=swordfish\n")
    (shop_repo / "AGENTS.md").symlink_to(".env")
    (tmp_path / "beside.txt").write_text("beside")
    calls = [
        call("read_file", path="../beside.txt"),
        call("write_file", path=".smith/note.md", content="x"),
        call("read_file", path="AGENTS.md"),
        call("write_file", path=".git/hooks/pre-commit", content="x"),
        call("web_fetch", url="https://docs.test/?q=secret"),
    ]
    model.script(say(*calls), say("Done."), say(*calls), say("Done."))
    assert len((await open_agent(approve=None).ask("Go")).denied) == 5
    assert all("nobody to ask" in text for text in results(5))
    person.answers = [True, True, "no"]
    await open_agent().ask("Go")
    assert results(5)[0] == "1 beside"
    assert (shop_repo / ".smith/note.md").exists()
    assert "swordfish" not in str(model.requests)


async def test_a_link_in_the_virtualenv_opens_nothing(open_agent, smith, model, shop_repo, tmp_path):
    for folder in (tmp_path / "user/keys", shop_repo / ".venv/bin"):
        folder.mkdir(parents=True)
    (tmp_path / "user/keys/key").write_text("swordfish")
    (shop_repo / ".venv/pyvenv.cfg").touch()
    (shop_repo / ".venv/bin/python").symlink_to(tmp_path / "user/keys/key")
    smith.variables["PATH"] = f"{shop_repo}/.venv/bin:{smith.variables['PATH']}"
    model.script(say(shell("grep -R sword .")), say("Done."))
    assert not (await open_agent().ask("Go")).denied
    assert "swordfish" not in str(model.requests)


async def test_with_home_as_the_project_its_dot_files_stay_private(open_agent, model, person, tmp_path):
    (tmp_path / "user/.config").mkdir()
    (tmp_path / "user/.config/app").write_text("swordfish")
    model.script(
        say(
            shell("grep -r sword ."),
            call("grep", pattern="sword"),
            call("write_file", path=".bashrc", content="x"),
        ),
        say("Done."),
    )
    await open_agent(tmp_path / "user").ask("Go")
    assert "swordfish" not in str(model.requests)
    assert [request.tool for request in person.asked] == ["write_file"]


async def test_tools_of_an_mcp_server_ask_unless_they_only_read(open_agent, smith, model, person, results):
    smith.configure(
        f"mcp_servers:\n  notes: {{command: {sys.executable}, args: [{mcp_notes.__file__}]}}\n"
        "  broken: {command: no-such-program}\n"
    )
    look, erase = call("mcp__notes__look", title="cwd"), call("mcp__notes__erase", title="todo")
    model.script(say(look, erase), say("Done."))
    await open_agent().ask("Go")
    assert results(2)[0] == str(smith.home)
    assert [(request.tool, request.arguments) for request in person.asked] == [
        ("mcp__notes__erase", {"title": "todo"})
    ]
    assert "The MCP server broken failed" in person.events[0].text
