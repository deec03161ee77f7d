"""What the next request to the model holds, for `/request`, `/history` and `/tools`."""

from collections.abc import Callable

from ticketsmith.agent.chat.journal import ROLE
from ticketsmith.agent.compaction import transcript
from ticketsmith.cli.display import harmless, one_line
from ticketsmith.events import MessageAdded
from ticketsmith.library.agent import Agent
from ticketsmith.records.messages import Reply

LINE_WIDTH = 200


def precedes_request(agent: Agent, event: MessageAdded) -> bool:
    conversation = agent.journal.conversation
    is_whole = conversation is not None and not conversation.unanswered
    return event.role == ROLE and is_whole and not isinstance(event.message, Reply)


def _request(agent: Agent) -> str:
    if not (conversation := agent.journal.conversation):
        return "[request] Nothing has been sent yet."
    sizes = f"{len(conversation.messages)} messages, about {conversation.tokens:,} tokens"
    return harmless(f"[request] {agent.model.provider} {agent.model.name}: {sizes}\n{conversation.system}")


def _history(agent: Agent) -> str:
    messages = agent.journal.conversation.messages if agent.journal.conversation else []
    lines = [
        f"{n:>3} {one_line(transcript([message]))[:LINE_WIDTH]}" for n, message in enumerate(messages, 1)
    ]
    return "\n".join([f"[history] {len(messages)} messages", *lines])


def _tools(agent: Agent) -> str:
    lines = []
    for tool in agent.toolbox():
        spec, risk = tool.spec(), getattr(tool, "risk", "for you")
        arguments = ", ".join(spec.parameters.get("properties", ()))
        lines.append(f"  {one_line(f'{spec.name}({arguments}) [{risk}]')}")
    return "\n".join([f"[tools] {len(lines)}", *lines])


TRACES: dict[str, Callable[[Agent], str]] = {"request": _request, "history": _history, "tools": _tools}
