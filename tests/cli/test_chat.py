import json
import subprocess

import docx
import pytest

from tests.support.model_server import broken, call, say
from tests.support.terminal import Terminal
from ticketsmith.cli.main import COMMANDS
from ticketsmith.cli.repl.streaming import settled
from ticketsmith.cli.routing import route


def test_a_conversation_at_a_terminal(smith, model, shop_repo):
    (shop_repo / "notes.txt").write_text("old line\n")
    model.script(
        say("Looking.", call("edit_file", path="notes.txt", old="old", new="new")),
        say(call("run_shell", command="touch made \x1b[2K")),
        say("It is **done**: List<String>."),
        broken(say("First part.\n\nAnd a second part that is never finished at all."), how="stall"),
        say(call("run_shell", command="rm notes.txt")),
        say(call("ask", question="Which colour?")),
        say("Red it is."),
        say("Still here."),
    )
    with Terminal(smith, cwd=shop_repo) as terminal:
        terminal.wait_for("scripted · context")
        terminal.type("fix\\\r@not")
        terminal.wait_for("notes.txt")
        terminal.type("\t")
        terminal.wait_for("@notes.txt")
        terminal.type(" now\r")
        terminal.wait_for("Allow?")
        terminal.wait_for(r"touch made \x1b[2K")
        terminal.send("n", "It is done: List<String>.")
        assert (
            model.requests[0]["messages"][-1]["content"] == "fix\n@notes.txt now\n\n# notes.txt\n1 old line"
        )
        assert (terminal.colour_of("-old line"), terminal.colour_of("+new line")) == ("red", "green")
        terminal.send("/undo", "Restored notes.txt")
        assert (shop_repo / "notes.txt").read_text() == "old line\n"

        terminal.type("go on\r")
        terminal.wait_for("First part.")
        terminal.type("\x03")
        terminal.wait_for("The conversation is kept", at_prompt=True)
        terminal.type("delete\r")
        terminal.wait_for("[a]lways for `rm`")
        terminal.type("\x03")
        terminal.wait_for("`rm`:\nStopped.", at_prompt=True)
        terminal.send("paint", "Which colour?")
        terminal.send("red", "Red it is.")
        assert model.requests[-1]["messages"][-1]["role"] == "tool"
        terminal.send("/hlep", 'Did you mean "/help"')

    with Terminal(smith, "--resume", cwd=shop_repo, columns=160) as terminal:  # The first was killed.
        terminal.wait_for("Red it is.", at_prompt=True)
        terminal.wait_for("scripted · context")
        terminal.type("\x1b[A\x1b[A")
        terminal.wait_for("\n> red\n\n\n")
        terminal.send(" again", "Still here.")
        terminal.type("\x04")
        terminal.wait_for("smith --resume")
        assert terminal.process.wait() == 0
    assert "go on" in str(model.requests[-1])
    assert (shop_repo / "notes.txt").exists()


def test_every_command_in_a_plain_session(smith, model, shop_repo):
    (shop_repo / "MEMORY.md").write_text("# Memory\n## [2027-01-01 10:00]\nCents.\n")
    model.script(say("Hello **Ada**."), say("A summary."), say("From the assistant."))
    steps = {
        "/help": "/transcribe",
        "/request": "The request trace is on",
        "/history": "[history] 0 messages",
        "/tools": "run_shell(command, timeout, unconfined) [command]",
        "/sync": "once they are whole",
        "hello": "Hello **Ada**.",
        "/save first": "Saved as first",
        "/transcribe talk": "Wrote talk.md and talk.docx",
        "/transcribe talk.md": "talk.md exists",
        "/compact 5": "Usage: /compact",
        "/compact": "From 2 messages to 1",
        "/compact +0": "From 1 messages to 0",
        "/sessions": "-before",
        "/load first": "Turns so far: 1",
        "/personas": "security",
        "/handoff assistant be kind": "talking with assistant",
        "/model other": "The model is other",
        "again": "From the assistant.",
        "/return": "talking with coder again",
        "/memory": "Cents.",
        "/memory clear": "Removed MEMORY.md",
        "/jaeger nowhere": "/jaeger: give console",
        "/jaeger console": "Spans go to console",
        "/jaeger off": "Tracing is off",
        "/status": "Always allowed",
        "/run Fix the total": "The run starts from your last commit",
        "/clear dba": "A new conversation, with dba",
        "/exit": "",
    }
    with smith.start("--plain", "--dir", shop_repo, stdin=subprocess.PIPE) as process:
        out, err = process.communicate("\r\n".join(steps), timeout=150)
    assert process.returncode == 0, err
    assert [line for line, expected in steps.items() if expected not in out] == []
    assert "Hello Ada." in [paragraph.text for paragraph in docx.Document(shop_repo / "talk.docx").paragraphs]
    assert "be kind" in model.requests[2]["messages"][0]["content"]
    assert (model.requests[3]["model"], "Fix the total" in str(model.requests[3])) == ("other", True)


def test_one_turn_for_a_script(smith, model, shop_repo):
    model.script(say(call("run_shell", command="rm -rf shop")), say("It is a KeyError."))
    flags = ("-m", "flagged", "-k", "key-from-the-flag", "--max-tokens", 99, "--dir", shop_repo, "--json")
    with smith.start("explain this error", *flags, stdin=subprocess.PIPE) as process:
        out, _ = process.communicate("KeyError: key-from-the-flag", timeout=150)
    answer, request = json.loads(out), model.requests[0]
    assert (process.returncode, answer["text"], answer["denied"]) == (
        0,
        "It is a KeyError.",
        ["run rm -rf shop"],
    )
    assert (request["model"], request.get("max_tokens") or request["max_completion_tokens"]) == (
        "flagged",
        99,
    )
    assert request["messages"][-1]["content"].startswith("explain this error\n\nKeyError")
    assert "key-from-the-flag" not in str(request)
    assert "Bearer key-from-the-flag" in model.received[-1].headers.values()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ([], ["chat", "--bare"]),
        (["--resume", "--plain"], ["chat", "--bare", "--resume", "last", "--plain"]),
        (["chat", "--resume", "go on"], ["chat", "--resume", "last", "go on"]),
        (["fix #42", "--headless"], ["run", "fix #42", "--headless"]),
        (["fix the tests"], ["chat", "fix the tests"]),
        (["shwo", "12ab"], ["shwo", "12ab"]),
        (["--help"], ["--help"]),
    ],
)
def test_words_go_to_the_command_that_is_meant(typed, meant, smith, monkeypatch):
    from ticketsmith import open_settings

    monkeypatch.setattr("ticketsmith.cli.options.current_settings", lambda: open_settings(smith.variables))
    assert route(typed, COMMANDS) == meant


def test_an_open_code_block_is_not_settled():
    assert settled("Intro\n\n```py\na\n\nb\n") == ("Intro\n", "```py\na\n\nb\n")
