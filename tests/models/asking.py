"""Short ways to put a question to a model."""

import pytest

from ticketsmith.records.messages import Prompt, ToolResult, ToolSpec, UserMessage

SCHEMA = {
    "type": "object",
    "properties": {"path": {"type": "string"}, "end": {"type": "integer", "minimum": 1}},
}
TOOLS = (ToolSpec(name="read_file", description="Reads a file.", parameters=SCHEMA),)
TICKET = UserMessage(text="Fix the total.")


async def ask(model, *messages, failures=None, on_text=None):
    def unexpected(charge):
        pytest.fail(f"An attempt failed: {charge.error}")

    prompt = Prompt("You mend code.", TOOLS, messages or (TICKET,))
    on_failure = unexpected if failures is None else failures.append
    return await model.answer(prompt, on_failure=on_failure, on_text=on_text)


def answered(reply, **options):
    results = (ToolResult(call_id=c.id, name=c.name, text="one\ntwo", **options) for c in reply.calls)
    return [reply, *results]
