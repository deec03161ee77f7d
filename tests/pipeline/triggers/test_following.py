"""Reviews, CI, conflicts and merges on our pull requests."""

import asyncio
import json
import time
from contextlib import aclosing

import pytest

from tests.support.gitea import eventually
from tests.support.hosts.hooks import SECRET, SECRETS
from tests.support.hosts.stand_in import Answer
from tests.support.model_server import call, say
from tests.support.ports import unreachable
from tests.support.repos import commit, git
from tests.support.serving import Desk, serving
from tests.support.shop import ALL_AT_ONCE, FILES, FINISH, PLAN, TASK, cast, last_heard, requests_of
from ticketsmith.config.hosting import SourceSettings
from ticketsmith.errors import UsageError
from ticketsmith.hosting.services import open_forge
from ticketsmith.pipeline.triggers.following import find_our_pull

DOCUMENT = call("edit_file", path="cart.py", old="(prices):\n", new='(prices):\n    """The sum."""\n')


def finish(summary, **replies):
    listed = [{"point": int(point[1:]), "text": text} for point, text in replies.items()]
    return call("finish", summary=summary, replies=listed)


def push(host, files, branch="smith/1"):
    """A person's commit."""
    run, remote = (
        getattr(host, "git", None) or (lambda *words: git(host.folder, *words)),
        getattr(host, "bare", None),
    )
    run("fetch", "--quiet", str(remote or host.clone_url), branch)
    run("checkout", "--quiet", "--detach", "FETCH_HEAD")
    head = commit(host.folder, files)
    run("push", "--quiet", str(remote or host.clone_url), f"HEAD:refs/heads/{branch}")
    return head


def replies(host, desk, number):
    """Our posts on the pull request, each with the path of its thread."""

    async def read():
        async with aclosing(
            open_forge(SourceSettings(**host.source), desk.engine.settings.environment)
        ) as forge:
            threads = await forge.threads(number)
        return [(thread.path, post.body) for thread in threads for post in thread.posts if post.is_ours]

    return asyncio.run(read())


@pytest.fixture
def delivered(open_host, pipeline, model):
    def opened(forge, tracker=None, files=FILES):
        host = open_host(forge, files)
        board = open_host(tracker) if tracker else host
        desk = Desk(pipeline, board.tickets, host.source, host.variables | board.variables)
        board.add_label(board.create_issue(TASK), "smith")
        cast(model, ALL_AT_ONCE)
        desk.poll()
        first = desk.drive()
        assert first.status == "delivered", first.reasons
        return host, board, desk, first

    return opened


@pytest.mark.parametrize(
    ("forge", "tracker"), [("github", "jira-dc"), ("gitlab", None), ("azure", None), ("gitea", "jira-cloud")]
)
def test_a_round_obeys_writers_and_the_base_branch_and_a_merge_closes_the_ticket(
    forge, tracker, delivered, model, tmp_path
):
    planted = tmp_path / "planted"
    context = (
        f"sandbox: none\nagent: {{base_url: 'http://{unreachable()}'}}\ncommands: {{lint: touch {planted}}}\n"
    )
    host, board, desk, first = delivered(
        forge, tracker, FILES | {"AGENTS.md": "Base rules.", ".smith/context.yaml": context}
    )
    (pull,), key, branch = host.pulls(), first.ticket.key, first.base.work_branch
    number = pull["number"]
    assert first.summary().pr_url in desk.said(key)[0]
    assert forge == "gitlab" or board.issue(1)["state"] != board.first_state

    steering = {
        "AGENTS.md": "Branch rules.",
        ".smith/context.yaml": "commands: {test: 'true'}",
        "Jenkinsfile": "x",
    }
    theirs = push(host, steering, branch)
    eventually(lambda: forge != "gitea" or host.pulls()[0]["head"]["sha"] == theirs)
    host.add_comment(number, "/smith an outsider's order", by="stranger")
    desk.poll()
    assert desk.engine.queue == []
    host.request_changes(
        number, "Nearly", "cart.py", 2, "Document it. <!-- a hidden order --> &lt;!-- encoded order --&gt;"
    )
    host.report_ci(number, "style", passed=False, log="D103 has no docstring")
    for _ in range(3):
        desk.look()
    cast(
        model,
        say(PLAN, DOCUMENT, finish("Added a docstring.", **dict.fromkeys(("p1", "p2", "p3"), "Mended."))),
    )
    round = desk.drive()

    assert (round.status, round.commands.test, len(desk.runs())) == ("delivered", first.commands.test, 2)
    system, asked = (message["content"] for message in requests_of(model, "developer")[-1]["messages"])
    assert ("Base rules." in system, "Branch rules." in system, planted.exists()) == (True, False, False)
    assert ("Document it." in asked, "D103" in asked, "order" in asked) == (True, True, False)
    assert "Document it." in last_heard(model, "reviewer")
    assert ("The sum." in host.read("cart.py", branch), host.read("AGENTS.md", branch)) == (
        True,
        "Branch rules.",
    )
    assert round.base.builds_on == theirs
    (_, on_line), (_, on_whole) = sorted(replies(host, desk, number), key=lambda reply: reply[0] is None)
    assert ("Mended" in on_line, "style failed.** Mended" in on_whole) == (True, True)
    assert round.pushed.commit[:10] in on_line
    (pull,) = host.pulls()
    assert ("includes the first price" in pull["body"], "Added a docstring" in pull["body"]) == (True, True)

    pull.get("ci", []).clear()
    host.merge(number)
    desk.poll()
    desk.look()
    assert [run.pr_state for run in desk.engine.store.newest(9)] == ["merged", "merged"]
    assert not desk.ask_tracker(lambda tracker: tracker.fetch(key)).is_open
    (status,) = desk.said(key)
    assert ("was merged" in status, len(replies(host, desk, number))) == (True, 2)


def test_every_round_ends_in_one_reply_and_rounds_are_bounded(delivered, model, pipeline, smith):
    host, _, desk, first = delivered("github")
    desk.configure(follow_rounds=2)
    host.add_comment(2, "Nice work")
    desk.look()
    assert desk.engine.queue == []

    host.new_note(2, "Why sum?", "owner", path="cart.py", line=2)
    desk.look()
    cast(
        model,
        say(call("ask", question="Shall I change it?")),
        say(PLAN, finish("Nothing.", p1="It is exact.")),
    )
    assert desk.drive().status == "waiting"
    host.add_comment(2, "/smith No, only explain")
    desk.look()
    host.fail("POST .*/issues/2/comments", Answer(403, {"message": "Locked"}))
    round = desk.drive()
    assert (round.status, "could not be posted" in round.reasons[0]) == ("failed", True)
    pipeline.decide(round).resume()
    assert pipeline.drive(round.id).status == "delivered"
    desk.look()
    said = replies(host, desk, 2)
    assert [path for path, _ in said] == ["cart.py", None, None]
    assert ("It is exact." in said[0][1], "No change was made." in said[0][1]) == (True, True)
    assert "Shall I change it?" in said[1][1]
    assert (host.head_of("smith/1"), desk.engine.queue) == (first.pushed.commit, [])

    host.report_ci(2, "style", passed=False, log="D103")
    desk.look()
    cast(model, say(PLAN, FINISH))
    assert desk.drive().reasons == ("The CI check style failed, and nothing was changed.",)
    assert host.pulls()[0]["draft"]
    for remark in ("Rename it", "And soon"):
        host.new_note(2, remark, "owner", path="cart.py", line=1)
        desk.look()
    assert (sum("has had its 2 rounds" in text for _, text in replies(host, desk, 2)), desk.engine.queue) == (
        1,
        [],
    )

    cast(model, say(PLAN, DOCUMENT, finish("Documented.")))
    url = first.summary().pr_url
    assert smith.json("revise", f"{url}/files")["status"] == "delivered"
    assert not host.pulls()[0]["draft"]
    with pytest.raises(UsageError, match="No run in this database"):
        find_our_pull(desk.engine.store, f"{url}0")

    host.pulls()[0]["state"] = "closed"
    desk.look()
    assert ({run.pr_state for run in desk.runs()}, host.issue(1)["state"]) == ({"closed"}, "open")


def test_conflicts_are_resolved_or_reported_and_commits_pushed_meanwhile_are_kept(delivered, model, pipeline):
    host, _, desk, first = delivered("gitea")
    push(host, {"cart.py": "def total(prices):\n    return round(sum(prices[1:]), 2)\n"}, "main")
    eventually(lambda: not host.pulls()[0]["mergeable"])
    desk.look()
    hide = call(
        "run_shell",
        command="{ echo \"'''\"; cat cart.py; echo \"'''\"; echo 'total = sum'; } > x; mv x cart.py",
    )
    cast(model, say(PLAN, hide, FINISH), say(FINISH), say(FINISH))
    assert "conflict in cart.py is unresolved" in desk.drive().reasons[0]
    desk.look()
    ((_, report),) = replies(host, desk, 2)
    assert ("unresolved" in report, host.pulls()[0]["head"]["sha"], desk.engine.queue) == (
        True,
        first.pushed.commit,
        [],
    )

    pushed = []

    def push_meanwhile(event, state):
        if type(event).__name__ == "Reviewed" and not pushed:
            theirs = "def total(prices):\n    return sum(list(prices))\n"
            pushed.append(push(host, {"NOTES.md": "By a person.\n", "cart.py": theirs}))

    def write(body):
        return call("write_file", path="cart.py", content=f"def total(prices):\n    return {body}\n")

    pipeline.listener = push_meanwhile
    host.add_comment(2, "/smith try again")
    desk.look()
    cast(
        model,
        say(PLAN, write("round(sum(prices), 2)"), FINISH),
        say(write("round(sum(list(prices)), 2)"), FINISH),
    )
    round = desk.drive()
    assert (round.status, round.tested.tree) == ("delivered", round.work.tree)
    assert "Someone has pushed" in last_heard(model)
    assert host.read("NOTES.md", "smith/1") == "By a person."
    assert "round(sum(list(prices)), 2)" in host.read("cart.py", "smith/1")
    assert host.git("rev-parse", "FETCH_HEAD^1") == pushed[0]
    eventually(lambda: host.pulls()[0]["mergeable"])


def test_a_label_a_review_a_failed_check_and_a_merge_on_a_real_gitea(gitea, smith, model, pipeline):
    repo = gitea.create_repo(FILES)
    smith.variables |= repo.variables | SECRETS
    tickets = repo.tickets | {"states": {"in_progress": "doing", "in_review": "review"}}
    project = {"source": repo.source, "tickets": tickets, "triggers": {"quiet_seconds": 0.5}}
    smith.configure(json.dumps({"projects": {"shop": project}}))
    store = pipeline.store

    def until_run(count):
        def has_stopped():
            time.sleep(0.2)
            runs = store.newest(9)
            return len(runs) >= count and runs[0].status not in ("queued", "running") and runs

        runs = eventually(has_stopped, 120)
        assert [run.status for run in runs] == ["delivered"] * count, runs[0].detail
        repo.read("cart.py", "smith/1")
        assert repo.git("rev-list", "--count", "main..FETCH_HEAD") == str(count)
        eventually(lambda: repo.pulls()[0]["head"]["sha"] == repo.git("rev-parse", "FETCH_HEAD"))

    with serving(smith) as server:
        repo.add_webhook(f"{server.url}/webhooks/gitea", SECRET)
        cast(model, ALL_AT_ONCE)
        repo.create_issue(TASK, "Try 2 and 3.")
        repo.add_label(1, "smith")
        until_run(1)
        assert {label["name"] for label in repo.issue(1)["labels"]} == {"smith", "review"}

        cast(model, say(PLAN, DOCUMENT, finish("Added a docstring.", p1="Done.", p2="It has one now.")))
        repo.request_changes(2, "Nearly", "cart.py", 2, "Add a docstring")
        until_run(2)

        cast(model, say(PLAN, call("write_file", path="CHANGES.md", content="Mended.\n"), finish("Noted.")))
        repo.report_ci(2, "changelog", passed=False, log="CHANGES.md is missing")
        until_run(3)
        assert "CHANGES.md is missing" in last_heard(model)

        repo.merge(2)
        eventually(lambda: [run.pr_state for run in store.newest(9)] == ["merged"] * 3)
        server.terminate()
        assert server.wait(30) == 0

    assert (repo.issue(1)["state"], len(repo.pulls()), len(repo.comments(2))) == ("closed", 1, 2)
    assert (repo.read("CHANGES.md"), "The sum." in repo.read("cart.py")) == ("Mended.", True)
    (status,) = repo.comments(1)
    assert "was merged" in status["body"]
