"""Models that their vendors have shut down, and what to use in their place."""

import re
from datetime import date

from ticketsmith.errors import UsageError

# Provider, id without its date, the first day without service (None: already gone), replacement.
_RETIRED = (
    ("anthropic", r"claude-sonnet-4(-0)?", date(2026, 6, 15), "claude-sonnet-5-6"),
    ("anthropic", r"claude-opus-4-5", date(2027, 1, 22), "claude-opus-5-6"),
    ("anthropic", r"claude-3(-5|-7)?-sonnet", None, "claude-sonnet-5-6"),
    ("anthropic", r"claude-3(-5)?-haiku", None, "claude-haiku-5-5"),
    ("anthropic", r"claude-3-opus", None, "claude-opus-5-6"),
    ("openai", r"gpt-4", date(2026, 10, 23), "gpt-6.2-sol"),
    ("openai", r"gpt-5|o3", date(2026, 12, 11), "gpt-6.2-sol"),
    ("openai", r"gpt-4o|gpt-4\.1", date(2027, 1, 14), "gpt-6.2-sol"),
    ("openai", r"gpt-4o-mini", date(2027, 1, 14), "gpt-6-luna"),
    ("gemini", r"gemini-3-pro-preview", None, "gemini-4-neon"),
    ("deepseek", r"deepseek-chat", date(2026, 7, 24), "deepseek-flash"),
    ("deepseek", r"deepseek-reasoner", date(2026, 7, 24), "deepseek-v4-pro"),
)
_SNAPSHOT = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest)$")


def refuse_retired(provider: str, model: str, today: date) -> None:
    name = _SNAPSHOT.sub("", model.lower())
    for vendor, pattern, end, replacement in _RETIRED:
        if vendor == provider and re.fullmatch(pattern, name) and (end is None or end <= today):
            when = f" on {end}" if end else ""
            raise UsageError(f"The model {model} was retired{when}. Use {replacement} in its place.")
