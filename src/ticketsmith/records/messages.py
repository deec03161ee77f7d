"""A conversation with a model, in no vendor's format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field

from ticketsmith.records import Record


class ToolSpec(Record):
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema."""


class ToolCall(Record):
    id: str
    name: str
    arguments: str
    """JSON as the model wrote it, which may be malformed."""


class UserMessage(Record):
    role: Literal["user"] = "user"
    text: str


class Reply(Record):
    role: Literal["assistant"] = "assistant"
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    ending: Literal["complete", "cut_off", "refused"] = "complete"
    """Only the calls of a complete reply may be run."""
    native: str | None = None
    """With its thinking and signatures, which vendors want back unchanged. Only `models` reads this."""


class ToolResult(Record):
    role: Literal["tool"] = "tool"
    call_id: str
    name: str
    text: str
    is_error: bool = False


Message = Annotated[UserMessage | Reply | ToolResult, Field(discriminator="role")]


@dataclass(frozen=True)
class Prompt:
    """All that a model is shown in one request."""

    system: str
    tools: Sequence[ToolSpec]
    messages: Sequence[Message]
