"""One streamed request through pydantic-ai, whatever the protocol."""

from collections.abc import Callable

import httpx2
from pydantic_ai import exceptions as vendor
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import (
    InstructionPart,
    ModelResponse,
    ModelResponseStreamEvent,
    PartDeltaEvent,
    PartStartEvent,
    TextPart,
    TextPartDelta,
    ToolCallPart,
)
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.profiles import ModelProfile
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition

from ticketsmith.errors import SmithError
from ticketsmith.models.failures import Transient, causes_of, quote, refusal, unreachable
from ticketsmith.models.model import estimate_tokens, tokens_in
from ticketsmith.models.wires.history import History, encodable, reply_of
from ticketsmith.models.wires.loading import Terms
from ticketsmith.records.charges import Tokens
from ticketsmith.records.messages import Prompt, Reply

AS_GIVEN = ModelProfile(json_schema_transformer=None, deprecation=None)
"""Tool schemas go out as they were written, and retirements are ours to report."""

_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError)
_MALFORMED = (AssertionError, AttributeError, LookupError, TypeError, ValueError)
"""The SDKs do not validate events, so one of the wrong shape fails wherever it is first used."""


class Wire:
    """A model as pydantic-ai knows it, ready to be asked."""

    def __init__(self, terms: Terms, model: Model, settings: ModelSettings) -> None:
        self.terms = terms
        self.model = model
        self.settings: ModelSettings = {**settings, "max_tokens": terms.max_tokens}
        self.history = History(terms, model.system)

    def attempt(self, prompt: Prompt) -> "Attempt":
        return Attempt(self, prompt)


class Attempt:
    def __init__(self, wire: Wire, prompt: Prompt) -> None:
        self._wire = wire
        self._endpoint = wire.terms.endpoint
        self._prompt = prompt
        self._stream: StreamedResponse | None = None
        self._turned_away = False

    async def run(self, on_text: Callable[[str], None] | None) -> Reply:
        wire = self._wire
        history = wire.history.translate(self._prompt)
        try:
            async with model_request_stream(
                wire.model,
                history.messages,
                model_settings=wire.settings,
                model_request_parameters=_parameters(self._prompt),
                instrument=False,
            ) as self._stream:
                async for event in self._stream:
                    if on_text and (text := _new_text(event)):
                        on_text(text)
        except (vendor.AgentRunError, httpx2.HTTPError, *_MALFORMED) as error:
            raise self._meaning(error) from error
        return self._reply(self._stream.get(), history.seal)

    def usage(self) -> tuple[Tokens, bool]:
        """What this attempt has used so far, and whether any of that is an estimate."""
        if self._turned_away:
            return Tokens(), False
        response = self._stream.get() if self._stream else ModelResponse([])
        counts = response.usage
        written = tokens_in(sum(map(_length, response.parts)))
        if not counts.input_tokens:
            return Tokens(input=estimate_tokens(self._prompt), output=counts.output_tokens or written), True
        # A stream that broke has told us its input at the start, but not yet its output.
        estimated = not _stop_reason(response) and written > counts.output_tokens
        tokens = Tokens(
            input=max(counts.input_tokens - counts.cache_read_tokens - counts.cache_write_tokens, 0),
            output=written if estimated else counts.output_tokens,
            cache_read=counts.cache_read_tokens,
            cache_write=counts.cache_write_tokens,
        )
        return tokens, estimated

    def _reply(self, response: ModelResponse, seal: str) -> Reply:
        reason = _stop_reason(response)
        if not reason:
            raise Transient(f"{self._endpoint.label} broke off its reply")
        if response.finish_reason == "error":
            raise Transient(f"{self._wire.terms.model} gave a reply that cannot be used ({reason})")
        if response.finish_reason == "content_filter":
            return reply_of(response, "refused", seal)
        unfinished = response.finish_reason == "length" or response.state == "suspended"
        return reply_of(response, "cut_off" if unfinished else "complete", seal)

    def _meaning(self, error: Exception) -> SmithError:
        endpoint, model = self._endpoint, self._wire.terms.model
        if any(isinstance(cause, _NEVER_SENT) for cause in causes_of(error)):
            self._turned_away = True
            return unreachable(endpoint, error)
        if isinstance(error, vendor.ModelHTTPError) and error.status_code != 200:
            self._turned_away = self._stream is None
            hint, wait = error.provider_retry_hint, error.retry_after
            return refusal(
                endpoint, model, error.status_code, error.body, retry_after=wait, should_retry=hint
            )
        # An error inside a stream has no status of its own, so its kind stands in for one.
        if isinstance(error, vendor.ModelRequestRejectedError | vendor.ModelQuotaExceededError):
            self._turned_away = not (self._stream and self._stream.get().parts)
            status = 402 if isinstance(error, vendor.ModelQuotaExceededError) else 400
            return refusal(endpoint, model, status, error.body or error.message)
        detail = quote(endpoint, getattr(error, "body", None) or str(error) or "a malformed event")
        return Transient(
            f"{endpoint.label} broke off its reply ({detail})", getattr(error, "retry_after", None)
        )


def _parameters(prompt: Prompt) -> ModelRequestParameters:
    tools = [
        ToolDefinition(
            name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
        )
        for t in prompt.tools
    ]
    instructions = [InstructionPart(encodable(prompt.system))] if prompt.system else []
    return ModelRequestParameters(function_tools=tools, instruction_parts=instructions)


def _stop_reason(response: ModelResponse) -> str | None:
    """Why the model stopped, in the vendor's word. None when the stream never said."""
    return (response.provider_details or {}).get("finish_reason") or response.finish_reason


def _new_text(event: ModelResponseStreamEvent) -> str:
    match event:
        case (
            PartStartEvent(part=TextPart(content=text))
            | PartDeltaEvent(delta=TextPartDelta(content_delta=text))
        ):
            return text
    return ""


def _length(part: object) -> int:
    return len(str((part.args if isinstance(part, ToolCallPart) else getattr(part, "content", "")) or ""))
