"""Gemini CLI."""

import json
from typing import Any

from ticketsmith.agent.outside.program import Assignment, Command, Program, Reading, action, json_lines
from ticketsmith.records.charges import Tokens


def _command(work: Assignment) -> Command:
    arguments = ["--output-format", "stream-json", "--approval-mode", "yolo", "--skip-trust"]
    arguments += ["--include-directories", str(work.root), *(["--model", work.model] if work.model else [])]
    barred = ["web_fetch", "google_web_search", *["run_shell_command"] * (not work.may_run)]
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key" if work.key else "oauth-personal"}},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "tools": {"exclude": barred + ["replace", "write_file"] * (not work.may_edit), "useRipgrep": False},
        "context": {"fileName": "none.ticketsmith"},
    }
    variables = {"GEMINI_API_KEY": work.key, "GOOGLE_GEMINI_BASE_URL": work.base_url, "NO_BROWSER": "true"}
    variables["GEMINI_CLI_NO_RELAUNCH"] = "true"
    # It runs unattended only in a folder that it trusts, and a trusted folder's .gemini and .env count.
    return Command(arguments, variables, {".gemini/settings.json": json.dumps(settings)}, in_repository=False)


def _take(reading: Reading, event: dict[str, Any]) -> None:
    match event:
        case {"type": "init", "model": str(model)}:
            reading.model = model
        case {"type": "message", "role": "assistant", "content": str(piece)}:
            reading.pending.append(piece)
        case {"type": "tool_use", "tool_name": str(tool), "parameters": dict(arguments)}:
            reading.actions.append(action(tool, arguments))
            reading.pending.clear()
        case {"type": "result"}:
            reading.text, reading.is_complete = "".join(reading.pending), True
            if event.get("status") != "success":
                reading.error = event.get("error", {}).get("message") or "it gave no reason"
            if stats := event.get("stats"):
                # The total also counts thinking, which is billed as output.
                cached, output = stats.get("cached", 0), stats["total_tokens"] - stats["input_tokens"]
                fresh, output = stats["input_tokens"] - cached, max(output, stats["output_tokens"])
                reading.tokens = Tokens(input=fresh, output=output, cache_read=cached)


PROGRAM = Program(
    title="Gemini CLI",
    name="gemini",
    install="npm install -g @google/gemini-cli",
    log_in="Run `gemini` and sign in",
    key_variable=lambda model: "GEMINI_API_KEY",
    command=_command,
    read=json_lines(_take),
    login_file=".gemini/oauth_creds.json",
)
