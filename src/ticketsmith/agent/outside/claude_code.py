"""Claude Code."""

from typing import Any

from ticketsmith.agent.outside.program import Assignment, Command, Program, Reading, action, json_lines
from ticketsmith.records.charges import Tokens


def _command(work: Assignment) -> Command:
    tools = ",".join(["Read", "Grep", "Glob", *["Edit", "Write"] * work.may_edit, *["Bash"] * work.may_run])
    arguments = ["-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence"]
    arguments += ["--permission-mode", "acceptEdits", "--tools", tools, "--allowedTools", tools]
    arguments += ["--setting-sources", "user", "--safe-mode", "--strict-mcp-config"]
    arguments += ["--max-budget-usd", f"{max(work.usd, 0.0001):.4f}"]
    arguments += ["--model", work.model] if work.model else []
    variables = {
        "ANTHROPIC_API_KEY": work.key,
        "ANTHROPIC_BASE_URL": work.base_url.removesuffix("/v1"),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_TMPDIR": str(work.home),
    }
    return Command(arguments, variables)


def _take(reading: Reading, event: dict[str, Any]) -> None:
    match event:
        case {"type": "system", "subtype": "init", "model": str(model)}:
            reading.model = model
        case {"type": "assistant", "message": {"content": list(blocks)}}:
            uses = (block for block in blocks if block.get("type") == "tool_use")
            reading.actions += [action(use["name"], use["input"]) for use in uses]
        case {"type": "result"}:
            reading.text, reading.is_complete = event.get("result") or "", True
            reading.usd = event.get("total_cost_usd")
            # `usage` leaves out the smaller models that it calls on the side.
            if models := event.get("modelUsage"):
                reading.tokens = sum(map(_tokens, models.values()), Tokens())
            if event.get("is_error"):
                reading.error = reading.text or " ".join(event.get("errors", ())) or event.get("subtype")


def _tokens(usage: dict[str, int]) -> Tokens:
    return Tokens(
        input=usage["inputTokens"],
        output=usage["outputTokens"],
        cache_read=usage["cacheReadInputTokens"],
        cache_write=usage["cacheCreationInputTokens"],
    )


PROGRAM = Program(
    title="Claude Code",
    name="claude",
    install="npm install -g @anthropic-ai/claude-code",
    log_in="Run `claude auth login`, or on macOS set CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`",
    key_variable=lambda model: "ANTHROPIC_API_KEY",
    command=_command,
    read=json_lines(_take),
    login_file=".claude/.credentials.json",
    folder_variable="CLAUDE_CONFIG_DIR",
    token_variable="CLAUDE_CODE_OAUTH_TOKEN",
    renewed=frozenset(["accessToken", "refreshToken", "expiresAt"]),
)
