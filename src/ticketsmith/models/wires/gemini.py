"""Google's generateContent protocol."""

import httpx2
from google.genai import Client
from google.genai.client import DebugConfig
from google.genai.types import HttpOptions, HttpRetryOptions
from pydantic_ai.models.google import GoogleModel
from pydantic_ai.providers.google import GoogleProvider

from ticketsmith.models.wires.attempt import AS_GIVEN, Wire
from ticketsmith.models.wires.loading import STAND_IN_KEY, Terms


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
    return Wire(terms, GoogleModel(terms.model, provider=GoogleProvider(client=client), profile=AS_GIVEN), {})
