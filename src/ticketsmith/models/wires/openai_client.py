"""The SDK client that Responses and Chat Completions share."""

from collections.abc import Callable
from typing import Any

import httpx2
from openai import AsyncOpenAI

from ticketsmith.models.wires.loading import STAND_IN_KEY, Terms


def openai_client(terms: Terms, http: httpx2.AsyncClient) -> AsyncOpenAI:
    url = terms.endpoint.base_url
    return AsyncOpenAI(
        api_key=STAND_IN_KEY, base_url=url, http_client=http, timeout=http.timeout, max_retries=0
    )


def untransformed(create: Callable[..., Any], history: str) -> Callable[..., Any]:
    """`create`, with its `history` argument sent as extra body.

    The SDK walks each argument against its type hints, which on a long conversation takes longer than all
    else together and changes nothing. It leaves the extra body alone.
    """

    def send(**arguments: Any) -> Any:
        extra_body = (arguments.get("extra_body") or {}) | {history: arguments[history]}
        return create(**arguments | {history: [], "extra_body": extra_body})

    return send
