"""Chat Completions, as spoken by everyone but OpenAI itself."""

import httpx2
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.profiles import merge_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.openai import OpenAIProvider

from ticketsmith.config.providers import vendor_of
from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import Terms
from ticketsmith.models.wires.openai_client import openai_client


def open_wire(terms: Terms, http: httpx2.AsyncClient) -> Wire:
    client, provider = openai_client(terms, http), terms.endpoint.provider
    quirks = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,
        # Some servers repeat the totals in every chunk, and adding those up would multiply the bill.
        openai_chat_streaming_repeats_usage_totals=True,
        openai_chat_supports_max_completion_tokens=vendor_of(terms.model) == "openai",
        openai_chat_completion_tokens_omit_reasoning=provider == "xai",
        # Whether a gateway takes tools for a reasoning model is for the gateway to say.
        openai_chat_function_tools_require_reasoning_off=False,
    )
    profile = merge_profile(AS_GIVEN, quirks)
    if provider == "openrouter":
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        router = OpenRouterModel(
            terms.model, provider=OpenRouterProvider(openai_client=client), profile=profile
        )
        return Wire(terms, router, {"cache": terms.cache != "none"})
    if provider == "deepseek":
        from pydantic_ai.providers.deepseek import DeepSeekProvider

        return Wire(
            terms,
            OpenAIChatModel(terms.model, provider=DeepSeekProvider(openai_client=client), profile=profile),
            {},
        )
    return Wire(
        terms,
        OpenAIChatModel(terms.model, provider=OpenAIProvider(openai_client=client), profile=profile),
        {},
    )
