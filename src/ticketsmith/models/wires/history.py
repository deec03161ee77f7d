"""Our messages in pydantic-ai's form, and its responses in ours."""

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal

from pydantic import TypeAdapter, ValidationError
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)
from pydantic_core import PydanticSerializationError

from ticketsmith.models.wires.loading import Terms
from ticketsmith.records.messages import Message, Prompt, Reply, ToolCall, UserMessage

REMEMBERED_MESSAGES = 4096
NOTHING = "(empty)"
"""Stands for an empty text, which vendors refuse."""
NOT_RUN = "This call was not run."


@dataclass(frozen=True)
class Translated:
    messages: list[ModelMessage]
    seal: str
    """A digest of the model and of all it was shown, which the reply's thinking is bound to."""


class History:
    """Translates the conversations of one model, each message once."""

    def __init__(self, terms: Terms, provider_name: str) -> None:
        self._speaker = f"{terms.endpoint.provider} {terms.model}"
        self._flags_errors = terms.endpoint.protocol in ("messages", "gemini")
        self._provider_name = provider_name
        self._step = lru_cache(REMEMBERED_MESSAGES)(self._translate)

    def translate(self, prompt: Prompt) -> Translated:
        seal = _digest(self._speaker, prompt.system, *(tool.model_dump_json() for tool in prompt.tools))
        messages: list[ModelMessage] = []
        calls: Sequence[ToolCallPart] = ()
        turn: list[ModelRequestPart] = []
        for message in prompt.messages:
            seal, item = self._step(seal, message)
            if isinstance(item, ModelResponse):
                messages += [*_request(calls, turn), item]
                calls, turn = item.tool_calls, []
            else:
                turn.append(item)
        return Translated([*messages, *_request(calls, turn)], seal)

    def _translate(self, seal: str, message: Message) -> tuple[str, ModelResponse | ModelRequestPart]:
        following = _digest(seal, json.dumps(message.model_dump(exclude={"native"})))
        if isinstance(message, Reply):
            return following, self._response(message, seal)
        text = encodable(message.text) if message.text.strip() else NOTHING
        if isinstance(message, UserMessage):
            return following, UserPromptPart(text)
        if message.is_error and not self._flags_errors:
            # Left to itself, pydantic-ai would wrap the text in JSON, and so escape every line of code in it.
            return following, ToolReturnPart(message.name, f"Error: {text}", message.call_id)
        outcome: Literal["failed", "success"] = "failed" if message.is_error else "success"
        return following, ToolReturnPart(message.name, text, message.call_id, outcome=outcome)

    def _response(self, reply: Reply, seal: str) -> ModelResponse:
        native = _native_parts(reply, seal)
        plain: list[ModelResponsePart] = [TextPart(reply.text)] if reply.text.strip() else []
        plain += [ToolCallPart(call.name, call.arguments, call.id) for call in reply.calls]
        parts = [*(native or plain), *([] if plain else [TextPart(NOTHING)])]
        return ModelResponse(parts, provider_name=self._provider_name if native else None)


def reply_of(response: ModelResponse, ending: Literal["complete", "cut_off", "refused"], seal: str) -> Reply:
    parts = list(response.parts)
    text, calls = _visible(parts)
    native = None
    # Thinking that was cut off has no signature, and vendors refuse it.
    if ending == "complete" and any(map(_has_more_than_words, parts)):
        with suppress(PydanticSerializationError):
            native = f"{seal} {_parts_adapter().dump_json(parts).decode()}"
    return Reply(text=text, calls=calls, ending=ending, native=native)


def _native_parts(reply: Reply, seal: str) -> list[ModelResponsePart]:
    """The reply as the vendor gave it; nothing if the model, the reply or anything before it has changed."""
    bound_to, _, stored = (reply.native or "").partition(" ")
    if bound_to != seal:
        return []
    try:
        parts = _parts_adapter().validate_json(stored)
    except ValidationError:
        return []
    return parts if _visible(parts) == (reply.text, reply.calls) else []


def _visible(parts: Sequence[ModelResponsePart]) -> tuple[str, tuple[ToolCall, ...]]:
    calls = tuple(
        ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=encodable(_arguments(part)))
        for part in parts
        if isinstance(part, ToolCallPart)
    )
    texts = [part.content for part in parts if isinstance(part, TextPart) and part.content]
    return encodable("\n\n".join(texts)), calls


def _arguments(call: ToolCallPart) -> str:
    if isinstance(call.args, dict):
        return json.dumps(call.args, ensure_ascii=False)
    return call.args or "{}"


def _has_more_than_words(part: ModelResponsePart) -> bool:
    return isinstance(part, ThinkingPart) or bool(part.provider_details or getattr(part, "id", None))


def _request(calls: Sequence[ToolCallPart], turn: list[ModelRequestPart]) -> list[ModelRequest]:
    """What follows a reply, as every vendor accepts it: one result for each call, then the words."""
    results = {part.tool_call_id: part for part in turn if isinstance(part, ToolReturnPart)}
    parts: list[ModelRequestPart] = [results.pop(call.tool_call_id, _not_run(call)) for call in calls]
    parts += [UserPromptPart(f"Result of {part.tool_name}:\n{part.content}") for part in results.values()]
    parts += [part for part in turn if not isinstance(part, ToolReturnPart)]
    return [ModelRequest(parts)] if parts else []


def _not_run(call: ToolCallPart) -> ToolReturnPart:
    return ToolReturnPart(call.tool_name, NOT_RUN, call.tool_call_id, outcome="failed")


def encodable(text: str) -> str:
    """Without lone surrogates, as from a non-UTF-8 file name, which can be neither sent nor stored."""
    return text.encode(errors="replace").decode()


def _digest(*texts: str) -> str:
    return hashlib.sha256("\0".join(texts).encode(errors="replace")).hexdigest()[:32]


@cache
def _parts_adapter() -> TypeAdapter[list[ModelResponsePart]]:
    return TypeAdapter(list[ModelResponsePart])
