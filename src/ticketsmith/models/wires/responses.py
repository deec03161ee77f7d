"""OpenAI's Responses protocol."""

import httpx2
from pydantic_ai.models.openai import OpenAIResponsesModel, OpenAIResponsesModelSettings
from pydantic_ai.providers.openai import OpenAIProvider

from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import Terms
from ticketsmith.models.wires.openai_client import openai_client, untransformed


def open_wire(terms: Terms, http: httpx2.AsyncClient) -> Wire:
    client = openai_client(terms, http)
    client.responses.create = untransformed(client.responses.create, "input")  # type: ignore[method-assign]
    provider = OpenAIProvider(openai_client=client)
    model = OpenAIResponsesModel(terms.model, provider=provider, profile=AS_GIVEN)
    # Unless told not to, OpenAI keeps every conversation, and so the user's code, for a month.
    settings = OpenAIResponsesModelSettings(openai_store=False)
    if terms.cache == "none" and model.profile.get("openai_supports_prompt_cache_breakpoints"):
        settings["openai_prompt_cache_options"] = {"mode": "explicit"}
    return Wire(terms, model, settings)
