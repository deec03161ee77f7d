"""What the rest of Ticketsmith knows of a model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from ticketsmith.errors import SmithError
from ticketsmith.records.charges import Charge
from ticketsmith.records.messages import Message, Prompt, Reply

CHARACTERS_PER_TOKEN = 3.5
"""Code and JSON split finer than prose, and too high an estimate is the safer mistake."""
TOKENS_PER_MESSAGE = 4


@dataclass(frozen=True)
class Answer:
    reply: Reply
    charge: Charge


class PromptTooLong(SmithError):
    """The prompt does not fit the model's context window. A shorter one may."""


class Model(Protocol):
    provider: str
    name: str
    family: str
    """Models of one family tend to share their blind spots."""
    max_output_tokens: int

    @property
    def context_window(self) -> int | None: ...

    async def answer(
        self,
        prompt: Prompt,
        *,
        on_failure: Callable[[Charge], None],
        on_text: Callable[[str], None] | None = None,
    ) -> Answer:
        """Ask, with retries.

        `on_failure` gets the charge of each failed attempt, and may raise to stop. Text that `on_text` was
        given before a failure is void: the next attempt starts again from the first word.
        """
        ...


def estimate_tokens(prompt: Prompt) -> int:
    """The size of a prompt, judged from its length with no tokenizer."""
    tools = sum(len(tool.model_dump_json()) for tool in prompt.tools)
    characters = _weight(prompt.system) + tools + sum(map(_message_weight, prompt.messages))
    return tokens_in(characters) + TOKENS_PER_MESSAGE * len(prompt.messages)


def tokens_in(characters: int) -> int:
    return round(characters / CHARACTERS_PER_TOKEN)


def _message_weight(message: Message) -> int:
    calls = message.calls if isinstance(message, Reply) else ()
    return _weight(message.text) + sum(len(call.name) + _weight(call.arguments) for call in calls)


def _weight(text: str) -> int:
    # Scripts outside ASCII take about a token a character, which their length in bytes reflects.
    return len(text) if text.isascii() else len(text.encode(errors="replace"))
