"""Agents' logs: built here, or written by the real Claude Code and Codex against a scripted model."""

import itertools
import json
import subprocess

from tests.support.coding_clis import path_with
from tests.support.model_server import say

_ids = itertools.count()


def used(tool, given, output="", *, failed=False, **more):
    """Claude Code's two records for one tool call."""
    call_id = f"toolu_{next(_ids)}"
    asked = {"type": "tool_use", "id": call_id, "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": call_id, "content": output, "is_error": failed}
    return [
        {"type": "assistant", "message": {"content": [asked]}},
        {"type": "user", "message": {"content": [result]}, **more},
    ]


def ran(command, error=None):
    return used("Bash", {"command": command}, error or "ok", failed=bool(error))


def said(text, **more):
    return [{"type": "user", "message": {"content": text}, **more}]


def write_session(folder, *parts, cwd="/home/dev/shop", at="2026-03-02T10:00:00Z", session=None):
    session = session or f"session-{next(_ids)}"
    common = {"sessionId": session, "cwd": str(cwd), "timestamp": at}
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{next(_ids)}.jsonl"
    path.write_text("".join(json.dumps(common | record) + "\n" for part in parts for record in part))
    return path


def claude(home, server, *arguments, cwd, **variables):
    """The scripted server is its proxy too, so that no request leaves the machine."""
    variables |= {
        "ANTHROPIC_BASE_URL": server.origin,
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }
    return _run("claude", arguments, home, server, cwd, variables)


def claude_session(home, server, cwd, *calls, prompt="Work on the shop.", options=(), **variables):
    _script(server, calls)
    arguments = ("-p", prompt, "--permission-mode", "acceptEdits", *options, "--allowedTools", "Bash,Read")
    return claude(home, server, *arguments, cwd=cwd, **variables)


def codex_session(home, server, cwd, *calls):
    _script(server, calls)
    (home / ".codex").mkdir(exist_ok=True)
    (home / ".codex/config.toml").write_text(
        'model = "gpt-5.1"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
        "allow_login_shell = false\nanalytics.enabled = false\nfeatures = {plugins = false, apps = false}\n"
        '[model_providers.scripted]\nname = "scripted"\nenv_key = "CODEX_API_KEY"\n'
        f'base_url = "{server.url}"\n'
    )
    arguments = ("exec", "--sandbox", "danger-full-access", "Work on the shop.")
    return _run("codex", arguments, home, server, cwd, {"CODEX_API_KEY": "dummy"})


def _script(server, calls):
    replies = [say(each) for each in calls]
    server.respond = lambda request: replies.pop(0) if replies and request.get("tools") else say("Done.")


def _run(program, arguments, home, server, cwd, variables):
    proxies = {"HTTPS_PROXY": server.origin, "HTTP_PROXY": server.origin, "NO_PROXY": "127.0.0.1"}
    variables = {"PATH": path_with(program), "HOME": str(home), **proxies, **variables}
    done = subprocess.run(
        [program, *map(str, arguments)],
        cwd=cwd,
        env=variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=150,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
