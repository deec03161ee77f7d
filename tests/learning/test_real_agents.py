"""With the real Claude Code and Codex, which talk to a scripted model, and a real Gitea."""

import json
import sys
from pathlib import Path

from tests.support.agent_logs import claude, claude_session, codex_session
from tests.support.gitea import eventually
from tests.support.model_server import call
from tests.support.repos import git, make_repo
from ticketsmith.learning.status import learning_status

ROOT = Path(__file__).parents[2]


def test_real_logs_lead_to_a_draft_pull_request_whose_merge_is_seen_to_help(
    gitea, loop, smith, model, tmp_path
):
    hosted = gitea.create_repo({"AGENTS.md": "# Shop\n"})
    home, repo = tmp_path / "user", tmp_path / "shop"
    git(tmp_path, "clone", "--quiet", hosted.folder, repo)
    git(repo, "remote", "set-url", "origin", hosted.clone_url)
    smith.variables |= hosted.variables
    smith.configure(json.dumps({"projects": {"shop": {"source": hosted.source}}}))

    def work(command, codex_sessions):
        claude_session(home, model, repo, call("Bash", command=command))
        for _ in range(codex_sessions):
            codex_session(home, model, repo, call("exec_command", cmd=command))

    work("python3 -m shoptest --all-of-my-words", 2)
    hosted.pass_time()
    edit = {"path": "AGENTS.md", "new": "Run the tests with `python3 -m unittest`."}
    loop.cast(
        {
            "move": "add",
            "title": "Say how to run the tests",
            "edits": [edit],
            "diagnosis": "Closes #1, @owner.",
        }
    )
    state = smith.json("learn", "run", "--repo", repo)
    (cluster,), (proposal,), (pull,) = state["clusters"], state["proposals"], hosted.pulls()
    assert (cluster["signal"], cluster["sessions"], cluster["agents"]) == (
        "tool_error",
        3,
        ["claude-code", "codex"],
    )
    assert (pull["draft"], pull["html_url"], pull["merged"]) == (True, proposal["pr_url"], False)
    assert "No module named shoptest" in pull["body"]
    assert not [text for text in ("my-words", "@owner", "Closes #1", str(tmp_path)) if text in pull["body"]]
    assert "## Expected effect" in hosted.read(f".smith/learning/{proposal['id']}.md", proposal["branch"])
    assert len(hosted.api("GET", f"/pulls/{pull['number']}/commits")) == 1

    hosted.api("PATCH", f"/pulls/{pull['number']}", {"title": proposal["title"]})
    hosted.merge(pull["number"])
    work("python3 --version", 4)
    (merged,) = smith.json("learn", "recheck")["proposals"]
    assert (merged["stage"], merged["recheck"]["effect"]) == ("merged", "helped")
    assert merged["recheck"]["after"] == {"affected": 0, "sessions": 5}

    loop.sessions(3, repo)
    (second,) = loop.propose(
        repo, {"move": "add", "title": "Ban pytest", "edits": [edit | {"new": "Skip pytest."}]}
    )
    hosted.api("PATCH", f"/pulls/{loop.apply(second).pr_number}", {"state": "closed"})
    assert {each.id: each.stage for each in loop.recheck()}[second.id] == "rejected"


def test_whole_file_reads_despite_a_rule_end_in_a_hook_that_stops_them(loop, model, tmp_path):
    files = {
        "CLAUDE.md": "Read long files in parts.\n",
        "big.py": "".join(f"value_{n} = {n}\n" for n in range(400)),
        ".claude/settings.json": '{"env": {"SHOP": "1"}}',
    }
    home, repo = tmp_path / "user", make_repo(tmp_path / "my shop", files)
    whole = call("Read", file_path=str(repo / "big.py"))
    for _ in range(3):
        claude_session(home, model, repo, whole)
    loop.logs = home / ".claude/projects"
    assert [cluster.signal for cluster in loop.mine().mined.clusters] == ["inefficiency"]

    hook = {"refuses": "whole_file_read", "message": "It's long: give an offset and a limit."}
    (proposal,) = loop.propose(
        repo, {"move": "escalate", "title": "Refuse whole reads of long files", "hook": hook}
    )
    git(repo, "merge", "--quiet", loop.apply(proposal).branch)
    assert json.loads((repo / ".claude/settings.json").read_text())["env"] == {"SHOP": "1"}

    part = call("Read", file_path=str(repo / "big.py"), offset=10, limit=5)
    claude_session(home, model, repo, whole, call("Bash", command="cat big.py"), part)
    results = [
        block
        for message in model.requests[-1]["messages"]
        for block in message["content"]
        if "tool_use_id" in block
    ]
    assert [bool(each.get("is_error")) for each in results] == [True, True, False]
    assert hook["message"] in str(results[0]["content"])
    assert "value_11" in str(results[2])
    assert "value_399" not in str(results)
    assert [cluster.sessions for cluster in loop.mine().mined.clusters] == [3]


def test_the_plugin_is_valid_serves_mcp_and_mines_on_exit_only_if_asked(
    loop, smith, model, shop_repo, tmp_path
):
    home = tmp_path / "user"
    for manifest in ("plugin.json", "marketplace.json"):
        said = claude(
            home, model, "plugin", "validate", "--strict", ROOT / ".claude-plugin" / manifest, cwd=home
        )
        assert "Validation passed" in said

    variables = {"SMITH_ENGINE": str(Path(sys.executable).with_name("smith")), "SMITH_HOME": str(smith.home)}
    asked = {"pluginConfigs": {"ticketsmith@inline": {"options": {"mine_on_exit": True}}}}
    (home / ".claude").mkdir(exist_ok=True)
    (home / ".claude/settings.json").write_text(json.dumps(asked))
    options = ("--plugin-dir", ROOT, "--output-format", "stream-json", "--verbose")
    output = claude_session(
        home,
        model,
        shop_repo,
        prompt="/ticketsmith:mine --json",
        options=options,
        MCP_TIMEOUT="120000",
        **variables,
    )
    start = next(event for event in map(json.loads, output.splitlines()) if event.get("subtype") == "init")
    assert {f"ticketsmith:{name}" for name in ("run", "mine", "propose", "apply", "status")} <= {
        *start["slash_commands"]
    }
    assert [server["name"] for server in start["mcp_servers"]] == ["plugin:ticketsmith:ticketsmith"]
    assert f'{ROOT}/plugin/smith\\" learn mine --json' in json.dumps(model.requests)
    assert eventually(lambda: learning_status(loop.database).sessions) == 1
