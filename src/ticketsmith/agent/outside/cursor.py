"""Cursor's CLI. It has not been tried against the program."""

from typing import Any

from ticketsmith.agent.outside.program import Assignment, Command, Program, Reading, json_lines
from ticketsmith.errors import UsageError


def _command(work: Assignment) -> Command:
    # No flag is known that turns these off, and they would run beside the login with the network open.
    for name in (".cursor/hooks.json", ".cursor/mcp.json", ".cursor/cli.json", *_BORROWED_SETTINGS):
        if (work.root / name).exists():
            raise UsageError(f"Cursor would obey the repository's {name}. Use another provider for it.")
    arguments = ["-p", "--output-format", "stream-json", "--force", "--model", work.model]
    return Command(arguments, {"CURSOR_API_KEY": work.key})


_BORROWED_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")


def _take(reading: Reading, event: dict[str, Any]) -> None:
    match event:
        case {"type": "tool_call", "subtype": "started", "tool_call": dict(call)}:
            reading.actions += [kind.removesuffix("ToolCall") for kind in call if kind.endswith("ToolCall")]
        case {"type": "result"}:
            reading.text, reading.is_complete = event.get("result") or "", True
            if event.get("is_error"):
                reading.error = reading.text or "it gave no reason"


PROGRAM = Program(
    title="Cursor",
    name="cursor-agent",
    install="see https://cursor.com/cli",
    log_in="Run `cursor-agent login`",
    key_variable=lambda model: "CURSOR_API_KEY",
    command=_command,
    read=json_lines(_take),
    login_file=".config/cursor/auth.json",
)
