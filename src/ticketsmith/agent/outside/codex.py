"""Codex."""

import json
from typing import Any

from ticketsmith.agent.outside.program import Assignment, Command, Program, Reading, json_lines
from ticketsmith.records.charges import Tokens

# The repository's .codex folder is read only in a project that is trusted.
_SETTINGS = """\
{provider}
approval_policy = "never"
project_doc_max_bytes = 0
check_for_update_on_startup = false
allow_login_shell = false
web_search = "disabled"
analytics.enabled = false
features.plugins = false
features.apps = false
projects.{root}.trust_level = "untrusted"
"""
_GATEWAY = """\
model_provider = "gateway"
model_providers.gateway = {{name = "gateway", base_url = {url}, wire_api = "responses", {login}}}"""


def _command(work: Assignment) -> Command:
    # Its own sandbox cannot start inside every one of ours, which decides what it may write.
    arguments = ["exec", "--json", "--sandbox", "danger-full-access", "--ephemeral", "--ignore-rules"]
    arguments += ["--skip-git-repo-check", *(["--model", work.model] if work.model else []), "-"]
    login = 'env_key = "CODEX_API_KEY"' if work.key else "requires_openai_auth = true"
    provider = _GATEWAY.format(url=json.dumps(work.base_url), login=login) if work.base_url else ""
    settings = _SETTINGS.format(provider=provider, root=json.dumps(str(work.root), ensure_ascii=False))
    return Command(arguments, {"CODEX_API_KEY": work.key}, {".codex/config.toml": settings})


def _take(reading: Reading, event: dict[str, Any]) -> None:
    match event:
        case {"type": "item.completed", "item": {"type": "agent_message", "text": str(text)}}:
            reading.text = text
        case {"type": "item.started", "item": {"command": str(command)}}:
            reading.actions.append(f"run {command}")
        case {"type": "item.completed", "item": {"type": "file_change", "changes": list(changes)}}:
            reading.actions.append(f"edit {', '.join(change['path'] for change in changes)}")
        case {"type": "turn.failed", "error": {"message": str(message)}}:
            reading.error = message
        case {"type": "turn.completed"}:
            reading.is_complete = True
            if usage := event.get("usage"):
                read, written = usage.get("cached_input_tokens", 0), usage.get("cache_write_input_tokens", 0)
                fresh, output = usage["input_tokens"] - read - written, usage["output_tokens"]
                reading.tokens = Tokens(input=fresh, output=output, cache_read=read, cache_write=written)


PROGRAM = Program(
    title="Codex",
    name="codex",
    install="npm install -g @openai/codex",
    log_in="Run `codex login`",
    key_variable=lambda model: "OPENAI_API_KEY",
    command=_command,
    read=json_lines(_take),
    login_file=".codex/auth.json",
    folder_variable="CODEX_HOME",
    renewed=frozenset(["id_token", "access_token", "refresh_token", "last_refresh"]),
)
