"""The model providers. Adding one that speaks a known protocol is one entry in the table."""

# ruff: noqa: E501

from typing import Literal, NamedTuple

WireProtocol = Literal["messages", "responses", "gemini", "chat"]


class Provider(NamedTuple):
    protocol: WireProtocol | Literal["cli"]
    """A `cli` is a coding CLI, described by the file of its name in agent/outside."""
    base_url: str | None = None
    key_variable: str | None = None
    model: str | None = None
    """The default for slots that write or judge code."""
    cheap_model: str | None = None
    """The default for the scout and for summaries."""
    prefixes: tuple[str, ...] = ()
    """How the ids of this vendor's own models begin."""
    family: str | None = None
    """For a coding CLI that runs the models of one family, and so needs none named."""


# When several keys are set and nothing else decides, the first provider here is the primary one.
# fmt: off
PROVIDERS = {
    "anthropic": Provider("messages", "https://api.anthropic.com", "ANTHROPIC_API_KEY", "claude-sonnet-5-6", "claude-haiku-5-5", ("claude-",)),
    "openai": Provider("responses", "https://api.openai.com/v1", "OPENAI_API_KEY", "gpt-6.2-sol", "gpt-6-luna", ("gpt-3", "gpt-4", "gpt-5", "gpt-6", "o1", "o3", "o4")),
    "gemini": Provider("gemini", "https://generativelanguage.googleapis.com", "GEMINI_API_KEY", "gemini-4-hydrogen", "gemini-3.5-flash-lite", ("gemini-",)),
    "xai": Provider("chat", "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7", "grok-4.3", ("grok-",)),
    "deepseek": Provider("chat", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek-v4-pro", "deepseek-flash", ("deepseek-",)),
    "openrouter": Provider("chat", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "anthropic/claude-sonnet-5.6", "anthropic/claude-haiku-5.5"),
    "together": Provider("chat", "https://api.together.xyz/v1", "TOGETHER_API_KEY", "zai-org/GLM-5.3", "zai-org/GLM-5.3-Flash"),
    "groq": Provider("chat", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b", "openai/gpt-oss-20b"),
    "ollama": Provider("chat"),
    "compatible": Provider("chat"),
    "claude-code": Provider("cli", family="claude"),
    "codex": Provider("cli", family="gpt"),
    "gemini-cli": Provider("cli", family="gemini"),
    "aider": Provider("cli"),
    "cursor": Provider("cli"),
}
# fmt: on

ALIASES = {"claude": "anthropic", "google": "gemini", "grok": "xai"}


def vendor_of(model: str | None) -> str | None:
    """The provider whose own model this is, going by its id."""
    if not model or ":" in model:
        return None
    return next((name for name, row in PROVIDERS.items() if model.lower().startswith(row.prefixes)), None)
