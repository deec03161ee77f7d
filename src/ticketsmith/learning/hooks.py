"""Installs a hook for Claude Code, and proves that it works. The script is ours: a model writes no code."""

import json
import shlex
from pathlib import Path
from typing import Any

from ticketsmith.checks.trials import read_file
from ticketsmith.errors import SmithError
from ticketsmith.learning import guard
from ticketsmith.records.remedies import Hook
from ticketsmith.workspace.files import Files
from ticketsmith.workspace.shell import Access, Shell

SETTINGS, SCRIPT = ".claude/settings.json", ".claude/hooks/smith_guard.py"
_TOOLS = {"whole_file_read": "Read|Bash", "command": "Bash", "edit": "Edit|MultiEdit|Write"}
_REFUSED = 2


class Unfit(SmithError):
    """The change cannot be made to these files, or is not one that may be proposed."""


def install(files: Files, hook: Hook) -> None:
    settings, entries = _read_settings(files)
    if _entry(hook) in entries:
        raise Unfit(f"{SETTINGS} already has this hook.")
    entries.append(_entry(hook))
    files.write(SCRIPT, Path(guard.__file__).read_bytes())
    _write_settings(files, settings)


def uninstall(files: Files, hook: Hook) -> None:
    settings, entries = _read_settings(files)
    if _entry(hook) not in entries:
        raise Unfit(f"{SETTINGS} no longer has this hook as it was added.")
    entries.remove(_entry(hook))
    if SCRIPT not in json.dumps(settings):
        files.remove(SCRIPT)
    _write_settings(files, settings)


async def prove(shell: Shell, hook: Hook) -> None:
    """Run it in the sandbox, as Claude Code would, on calls that it must refuse and must let through."""
    if hook.refuses == "whole_file_read":
        (long := shell.scratch / "long.txt").write_text("line\n" * guard.LONG_FILE)
        refused: dict[str, object] = {"file_path": str(long)}
        allowed = [refused | {"limit": 50}]
    elif hook.pattern and hook.blocks and hook.allows:
        key, ordinary = ("command", "git status") if hook.refuses == "command" else ("file_path", "notes.txt")
        refused, allowed = {key: hook.blocks}, [{key: hook.allows}, {key: ordinary}]
    else:
        raise Unfit("This hook needs a pattern, an example that it blocks and one that it allows.")
    for given, expected in ((refused, _REFUSED), *((each, 0) for each in allowed)):
        command = f"printf %s {shlex.quote(json.dumps({'tool_input': given}))} | {_command(hook)}"
        variables = {"CLAUDE_PROJECT_DIR": str(shell.root)}
        done = await shell.run(command, timeout=20, access=Access.READ_ONLY, variables=variables)
        if done.exit_code != expected:
            verb = "refuse" if expected else "allow"
            raise Unfit(
                f"The hook must {verb} {json.dumps(given)}, and does not. {done.output.strip()[-200:]}"
            )


def _command(hook: Hook) -> str:
    return f'python3 "$CLAUDE_PROJECT_DIR/{SCRIPT}" {shlex.join([hook.refuses, hook.message, hook.pattern])}'


def _entry(hook: Hook) -> dict[str, object]:
    return {
        "matcher": _TOOLS[hook.refuses],
        "hooks": [{"type": "command", "command": _command(hook), "timeout": 10}],
    }


def _read_settings(files: Files) -> tuple[dict[str, Any], list[object]]:
    try:
        settings = json.loads(read_file(files, SETTINGS) or "{}")
        entries = settings.setdefault("hooks", {}).setdefault("PreToolUse", [])
    except (ValueError, AttributeError):
        entries = None
    if not isinstance(entries, list):
        raise Unfit(f"{SETTINGS} is not valid settings for Claude Code. Mend it first.")
    return settings, entries


def _write_settings(files: Files, settings: dict[str, Any]) -> None:
    files.write(SETTINGS, (json.dumps(settings, indent=2, ensure_ascii=False) + "\n").encode())
