"""A CLI takes one prompt and gives back words. This carries a conversation in, and a typed call out."""

import json
import re
from pathlib import Path

from ticketsmith.records.messages import Message, Prompt, Reply, ToolCall, ToolResult

_OPENING = re.compile(r'^[ \t]*(\{\s*"call"\s*:\s*"([\w-]+)")', re.MULTILINE)
_HOW_TO_CALL = """\
# How to make a call
The calls below are not among your own tools. To make one, end your last message with its JSON, starting on a
new line, and stop. One message makes one call. You will be started again with its result.

{"call": "NAME", "arguments": {...}}
"""
_MAY_EDIT = "Edit its files now, in your own way. Do not commit."
_OUT_OF_SIGHT = "Your own tools cannot see the project. Use the calls above."
_READ_ONLY = "It is read-only for now, so make no edits, whatever is said above."


def write_prompt(prompt: Prompt, root: Path | None, *, may_edit: bool) -> str:
    """All of the conversation, since a CLI's own session would not outlive the machine that it began on."""
    calls = [f"- {tool.name}: {tool.description} {json.dumps(tool.parameters)}" for tool in prompt.tools]
    parts = [f"# Your role\n{prompt.system}", *map(_section, prompt.messages)]
    parts += ["\n".join([_HOW_TO_CALL, *calls])] if calls else []
    access = _MAY_EDIT if may_edit else _READ_ONLY
    parts.append(f"The repository is at {root}. {access}" if root else _OUT_OF_SIGHT)
    return "\n\n".join(parts)


def _section(message: Message) -> str:
    if isinstance(message, Reply):
        calls = (f'{{"call": "{call.name}", "arguments": {call.arguments}}}' for call in message.calls)
        return "\n".join(["# You said", *filter(None, [message.text]), *calls])
    if isinstance(message, ToolResult):
        return f"# {'Error from' if message.is_error else 'Result of'} {message.name}\n{message.text}"
    return f"# Request\n{message.text}"


def read_reply(text: str, call_id: str) -> Reply:
    """Only JSON that ends the message is a call, so that one quoted from a ticket or a diff is not."""
    body = text.strip().removesuffix("```").rstrip()
    openings = list(_OPENING.finditer(body))
    if not (openings and body.endswith("}")):
        return Reply(text=text.strip())
    start, name = openings[-1].start(1), openings[-1][2]
    try:
        arguments = json.dumps(
            json.loads(body[start:], strict=False).get("arguments", {}), ensure_ascii=False
        )
        arguments.encode()
    except (ValueError, RecursionError):
        arguments = body[start:]  # Parsing it again is what tells the model of its slip.
    words = re.sub(r"```\w*$", "", body[:start].rstrip()).strip()
    return Reply(text=words, calls=(ToolCall(id=call_id, name=name, arguments=arguments),))
