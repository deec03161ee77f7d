"""Chat Completions, as spoken by everyone but OpenAI itself."""

from collections.abc import AsyncIterator

import httpx2
from openai.types.chat import ChatCompletionChunk
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIStreamedResponse
from pydantic_ai.profiles import merge_profile
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.deepseek import DeepSeekProvider
from pydantic_ai.providers.openai import OpenAIProvider

from ticketsmith.config.providers import vendor_of
from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import Terms
from ticketsmith.models.wires.openai_client import openai_client, untransformed


class _RenumberedStream(OpenAIStreamedResponse):
    """Some servers give every tool call the same index, or none, so a new id is what starts a new call."""

    async def validate_chunks(self) -> AsyncIterator[ChatCompletionChunk]:
        ids: dict[int, str] = {}
        numbers: dict[tuple[int, str | None], int] = {}
        async for chunk in super().validate_chunks():
            for choice in chunk.choices or ():
                for call in (choice.delta and choice.delta.tool_calls) or ():
                    index = call.index or 0
                    if call.id:
                        ids[index] = call.id
                    call.index = numbers.setdefault((index, ids.get(index)), len(numbers))
            yield chunk


class _ChatModel(OpenAIChatModel):
    @property
    def streamed_response_cls(self) -> type[OpenAIStreamedResponse]:
        return _RenumberedStream


def open_wire(terms: Terms, http: httpx2.AsyncClient) -> Wire:
    client, name = openai_client(terms, http), terms.endpoint.provider
    completions = client.chat.completions
    completions.create = untransformed(completions.create, "messages")  # type: ignore[method-assign]
    quirks = OpenAIModelProfile(
        openai_chat_streaming_requires_finish_reason=True,
        # Some servers repeat the totals in every chunk, and adding those up would multiply the bill.
        openai_chat_streaming_repeats_usage_totals=True,
        openai_chat_supports_max_completion_tokens=vendor_of(terms.model) == "openai",
        openai_chat_completion_tokens_omit_reasoning=name == "xai",
        # Whether a gateway takes tools for a reasoning model is for the gateway to say.
        openai_chat_function_tools_require_reasoning_off=False,
    )
    profile = merge_profile(AS_GIVEN, quirks)
    if name == "openrouter" and "/" in terms.model:
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        model = OpenRouterModel(
            terms.model, provider=OpenRouterProvider(openai_client=client), profile=profile
        )
        return Wire(terms, model, {"cache": terms.cache != "none"})
    provider = (DeepSeekProvider if name == "deepseek" else OpenAIProvider)(openai_client=client)
    return Wire(terms, _ChatModel(terms.model, provider=provider, profile=profile), {})
