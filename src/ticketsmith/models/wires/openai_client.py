"""The SDK client that Responses and Chat Completions share."""

import httpx2
from openai import AsyncOpenAI

from ticketsmith.models.wires.loading import STAND_IN_KEY, Terms


def openai_client(terms: Terms, http: httpx2.AsyncClient) -> AsyncOpenAI:
    return AsyncOpenAI(
        api_key=STAND_IN_KEY,
        base_url=terms.endpoint.base_url,
        http_client=http,
        timeout=http.timeout,
        max_retries=0,
    )
