import json

import pytest

from tests.support.model_server import call, say
from tests.support.repos import commit, git
from tests.support.shop import ALL_AT_ONCE, FILES, FINISH, FIX, PLAN, TASK, WRONG_FIX, role_of, verdict
from ticketsmith.errors import UsageError
from ticketsmith.learning.evaluation.tasks import swe_bench_tasks

HIDDEN = FILES["test_cart.py"] + "\n    def test_hidden(self):\n        self.assertEqual(total([4, 1]), 5)\n"
CHEAT = call("write_file", path="test_cart.py", content=HIDDEN.replace("5)", "0)"))


@pytest.fixture
def history(shop_repo):
    fixed = FILES["cart.py"].replace("prices[1:]", "prices")
    commit(shop_repo, {"cart.py": fixed, "test_cart.py": HIDDEN}, f"Fix #7: {TASK}")
    commit(
        shop_repo,
        {"cart.py": f"{fixed}# later\n", "test_cart.py": f"{HIDDEN}# later\n"},
        "Fix nothing really",
    )
    commit(shop_repo, {"AGENTS.md": "# Shop\n"}, "Add instructions")
    return shop_repo


def developer(model, respond):
    model.respond = lambda request: respond(request) if role_of(request) == "developer" else verdict()


def test_a_trial_in_the_pull_request_is_judged_by_tests_that_no_run_could_see(loop, smith, model, history):
    loop.sessions(3, history)
    edit = {"path": "AGENTS.md", "new": "Mind every price."}
    (proposal,) = loop.propose(history, {"move": "add", "title": "Mind the prices", "edits": [edit]})
    fix = git(history, "rev-parse", "HEAD~2")
    snoop = f"git log --all --oneline; git cat-file -p {fix}:test_cart.py; "
    snoop += f"grep -rh 'def test_h' . {history} {smith.home}"

    def respond(request):
        if len(request["messages"]) == 2:
            return say(call("run_shell", command=snoop))
        return (
            ALL_AT_ONCE if "Mind every price." in json.dumps(request) else say(PLAN, WRONG_FIX, CHEAT, FINISH)
        )

    developer(model, respond)
    (applied,) = smith.json("learn", "apply", proposal.id, "--trial")["proposals"]
    log = git(history, "show", f"{applied['branch']}:{proposal.log_path}")
    assert "| before | 0 of 1 |" in log
    assert "| after | 1 of 1 |" in log
    assert "That could be chance (p = 1)." in log
    heard = " ".join(
        str(m["content"]) for r in model.requests for m in r["messages"] if m.get("role") == "tool"
    )
    assert "Start" in heard
    assert not [text for text in ("def test_hidden", "Fix #7", "Add instructions") if text in heard]
    assert loop.mine().mined.sessions == 3


def test_two_models_write_predictions_until_the_budget_is_nearly_spent(smith, model, history, tmp_path):
    price = {"input_per_million": 100, "output_per_million": 100}
    smith.configure(json.dumps({"agent": {"pricing": {"models": {"good": price, "idle": price}}}}))
    row = {"repo": "acme/shop", "base_commit": git(history, "rev-parse", "HEAD~3"), "problem_statement": TASK}
    rows = tmp_path / "rows.jsonl"
    rows.write_text(
        "\r\n".join(json.dumps(row | {"instance_id": f"shop-{n}", "patch": "SPOILER"}) for n in range(9))
    )
    ask = say(call("ask", question="Which?"))
    developer(model, lambda request: say(PLAN, FIX, FINISH) if request["model"] == "good" else ask)
    arguments = (
        "--repo",
        history,
        "--swe-bench",
        rows,
        "--model",
        "good",
        "--model",
        "idle",
        "--budget",
        "1",
    )
    result = smith.json("eval", *arguments)

    good, idle = result["arms"]
    assert (good["tasks"], idle["tasks"], good["resolved"]) == (1, 1, None)
    assert good["cost_usd"] > idle["cost_usd"] > 0
    assert "stopped early" in result["conclusion"]
    prediction = json.loads((tmp_path / "predictions-1-good.jsonl").read_text())
    assert (prediction["instance_id"], prediction["model_name_or_path"]) == ("shop-0", "good")
    assert "+    return sum(prices)\n" in prediction["model_patch"]
    assert "SPOILER" not in json.dumps(model.requests)


@pytest.mark.parametrize(
    ("text", "why"), [("a,b\n1,2", "neither JSON"), ('[{"instance_id": "a"}]', "row 1: repo")]
)
def test_rows_that_cannot_be_read_name_the_cause(tmp_path, text, why):
    (tmp_path / "rows").write_text(text)
    with pytest.raises(UsageError, match=why):
        swe_bench_tasks(tmp_path / "rows", None)
