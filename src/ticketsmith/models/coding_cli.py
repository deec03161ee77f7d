"""A slot that a coding CLI fills. The CLI makes its own model calls, so only an agent can use it."""

from collections.abc import Callable

from ticketsmith.config.agent import AgentSettings
from ticketsmith.config.providers import PROVIDERS
from ticketsmith.errors import UsageError
from ticketsmith.models.choices import Choice, family_of
from ticketsmith.models.model import Answer
from ticketsmith.models.prices import Tariff
from ticketsmith.records.charges import Charge, Tokens
from ticketsmith.records.messages import Prompt


class CliModel:
    max_output_tokens = 0

    def __init__(self, choice: Choice, settings: AgentSettings) -> None:
        self.choice, self.settings = choice, settings
        self.provider = choice.endpoint.provider
        self.name = choice.model or self.provider
        self.family = PROVIDERS[self.provider].family or family_of(choice.model)

    @property
    def context_window(self) -> int | None:
        return self.choice.context_window

    def usd(self, tokens: Tokens) -> float | None:
        """Only at the operator's own price: what a login is billed is not in any table."""
        pricing = self.settings.pricing
        is_priced = self.name.lower() in map(str.lower, pricing.models)
        return Tariff(self.choice.endpoint, self.name, pricing).usd(tokens) if is_priced else None

    async def answer(
        self,
        prompt: Prompt,
        *,
        on_failure: Callable[[Charge], None],
        on_text: Callable[[str], None] | None = None,
    ) -> Answer:
        raise UsageError(
            f"{self.provider} is a coding CLI, and this needs a model's API. Set another provider."
        )
