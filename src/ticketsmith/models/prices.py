"""Dollars and context windows: the operator's own prices first, then the table of genai-prices."""

from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ticketsmith.config.agent import Price, PricingSettings
from ticketsmith.config.providers import vendor_of
from ticketsmith.models.endpoint import Endpoint
from ticketsmith.records.charges import Tokens

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

_TABLE_NAMES = {"gemini": "google", "xai": "x-ai"}
_FREE = Price(input_per_million=0, output_per_million=0)


class Tariff:
    """What one model costs at one endpoint."""

    def __init__(self, endpoint: Endpoint, model: str, pricing: PricingSettings) -> None:
        self._endpoint = endpoint
        self._model = model
        overrides = {name.lower(): price for name, price in pricing.models.items()}
        self._price = overrides.get(model.lower(), _FREE if endpoint.provider == "ollama" else None)

    @property
    def context_window(self) -> int | None:
        return self._listing[1].context_window if self._listing else None

    def usd(self, tokens: Tokens) -> float | None:
        if not tokens.total:
            return 0.0
        if self._price:
            return _at(self._price, tokens)
        if not self._listing:
            return None
        from genai_prices import Usage

        provider, model = self._listing
        usage = Usage(
            input_tokens=tokens.total - tokens.output,
            output_tokens=tokens.output,
            cache_read_tokens=tokens.cache_read,
            cache_write_tokens=tokens.cache_write,
        )
        cost = model.calc_price(usage, provider, genai_request_timestamp=datetime.now(UTC))
        return float(cost.total_price)

    @cached_property
    def _listing(self) -> "tuple[Provider, ModelInfo] | None":
        from genai_prices.data_snapshot import get_snapshot

        for provider, url in self._sellers():
            with suppress(LookupError):
                table_name = _TABLE_NAMES.get(provider, provider) if provider else None
                return get_snapshot().find_provider_model(self._model, None, table_name, url)
        return None

    def _sellers(self) -> list[tuple[str | None, str | None]]:
        """Whose price list applies, by name or by address."""
        if self._endpoint.provider != "compatible":
            return [(self._endpoint.provider, None)]
        # A gateway passes a closed model on to its vendor. DeepSeek's are open, and may run anywhere.
        vendor = vendor_of(self._model)
        by_address = (None, self._endpoint.base_url)
        return [by_address] if vendor in (None, "deepseek") else [by_address, (vendor, None)]


def _at(price: Price, tokens: Tokens) -> float:
    def or_input(rate: float | None) -> float:
        return price.input_per_million if rate is None else rate

    return (
        tokens.input * price.input_per_million
        + tokens.output * price.output_per_million
        + tokens.cache_read * or_input(price.cache_read_per_million)
        + tokens.cache_write * or_input(price.cache_write_per_million)
    ) / 1_000_000
