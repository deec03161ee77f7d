"""Anthropic's Messages protocol."""

import httpx2
from anthropic import AsyncAnthropic
from pydantic_ai.models.anthropic import AnthropicModel, AnthropicModelSettings
from pydantic_ai.providers.anthropic import AnthropicProvider

from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import STAND_IN_KEY, Terms


def open_wire(terms: Terms, http: httpx2.AsyncClient) -> Wire:
    client = AsyncAnthropic(
        api_key=STAND_IN_KEY,
        base_url=terms.endpoint.base_url,
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
    )
    model = AnthropicModel(terms.model, provider=AnthropicProvider(anthropic_client=client), profile=AS_GIVEN)
    # The mark after the system prompt lets the next conversation of the same role start from the cache.
    settings = AnthropicModelSettings(anthropic_cache_instructions=terms.cache != "none")
    if terms.cache == "automatic":
        settings["anthropic_cache"] = True
    elif terms.cache == "fine-grained":
        settings["anthropic_cache_tool_definitions"] = True
        settings["anthropic_cache_messages"] = True
    return Wire(terms, model, settings)
