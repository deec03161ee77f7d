"""Google's generateContent protocol."""

from base64 import urlsafe_b64encode
from collections.abc import Callable
from functools import cache
from typing import Any

import httpx2
from google.genai import Client
from google.genai.client import DebugConfig
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic.alias_generators import to_camel
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import STAND_IN_KEY, Terms

_FREE_FORM = ("args", "response")
_camel_case = cache(to_camel)


def open_wire(terms: Terms, http: httpx2.AsyncClient) -> Wire:
    options = HttpOptions(
        base_url=terms.endpoint.base_url,
        api_version="v1beta",
        httpx_async_client=http,
        retry_options=HttpRetryOptions(attempts=1),
    )
    # Each argument that is left out would be taken from the process's variables.
    client = Client(
        vertexai=False, api_key=STAND_IN_KEY, http_options=options, debug_config=DebugConfig(client_mode=None)
    )
    models = client.aio.models
    models.generate_content_stream = _untransformed(models.generate_content_stream)  # type: ignore[method-assign]
    return Wire(terms, GoogleModel(terms.model, provider=GoogleProvider(client=client), profile=AS_GIVEN), {})


def _untransformed(generate: Callable[..., Any]) -> Callable[..., Any]:
    """`generate`, with the conversation sent as extra body.

    The SDK would build and take apart a large object for every part, at several times the cost of all else.
    """

    def send(*, model: str, contents: list[Any], config: dict[str, Any]) -> Any:
        options = (config.get("http_options") or {}) | {"extra_body": {"contents": _as_json(contents)}}
        return generate(model=model, contents="", config=config | {"http_options": options})

    return send


def _as_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _camel_case(key): item if key in _FREE_FORM else _as_json(item)
            for key, item in value.items()
            if item is not None
        }
    if isinstance(value, list):
        return [_as_json(item) for item in value]
    return urlsafe_b64encode(value).decode() if isinstance(value, bytes) else value
