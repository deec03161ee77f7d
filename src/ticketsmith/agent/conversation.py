"""A conversation as its events leave it. It only ever grows at the end, so the vendor's cache holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ticketsmith.agent.repetition import Repetition
from ticketsmith.events import Charged, CliActed, ConversationStarted, Event, MessageAdded, RunEnded
from ticketsmith.models.model import estimate_tokens
from ticketsmith.records.messages import Message, Prompt, Reply, ToolCall, ToolResult, ToolSpec


@dataclass
class Conversation:
    system: str
    tools: Sequence[ToolSpec]
    compacted: bool = False
    messages: list[Message] = field(default_factory=list)
    unanswered: list[ToolCall] = field(default_factory=list)
    """Calls of the last reply that have no result yet. No request may be sent while there are any."""
    last_reply: Reply = field(default_factory=Reply)
    call_failed: bool = False
    """Whether a call of the last reply has failed."""
    turns: int = 0
    tokens: int = 0
    """The size of the next request: our estimate, or the vendor's last count if that is higher."""
    unmetered: bool = False
    """A coding CLI has begun a turn that is not in the ledger yet."""
    repetition: Repetition = field(default_factory=Repetition)

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.system, self.tools, tuple(self.messages))

    def add(self, message: Message) -> None:
        self.messages.append(message)
        self.tokens += estimate_tokens(Prompt("", (), [message]))
        if isinstance(message, Reply):
            self.last_reply, self.unanswered, self.call_failed = message, list(message.calls), False
            self.turns += 1
            self.repetition.see_reply(message)
        elif isinstance(message, ToolResult):
            self.call_failed |= message.is_error
            self.repetition.see_result(self.unanswered.pop(0), message)

    def allow_another_try(self) -> None:
        """What stopped the agent must not stop it again at once, when a person tells it to go on."""
        self.repetition = Repetition()
        if not self.unanswered:
            self.last_reply = Reply()


class Conversations(dict[str, Conversation]):
    """Each role's current conversation."""

    def apply(self, event: Event) -> None:
        match event:
            case ConversationStarted(role=role):
                self[role] = Conversation(event.system, event.tools, event.compacted)
                self[role].tokens = estimate_tokens(self[role].prompt)
            case MessageAdded(role=role, message=message):
                self[role].add(message)
            case RunEnded():
                for conversation in self.values():
                    conversation.allow_another_try()
            case CliActed(role=role) if role in self:
                self[role].unmetered = True
            case Charged(role=role, charge=charge) if role in self:
                self[role].unmetered = False
                if not charge.error:
                    self[role].tokens = max(self[role].tokens, charge.tokens.total)
