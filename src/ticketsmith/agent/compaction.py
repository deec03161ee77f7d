"""Replaces a long conversation with a fresh, short one.

Nothing is cut out of the old conversation: vendors bind thinking to all that came before it, and refuse a
call that has lost its result. The last turns come along as plain text, so neither can happen.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ticketsmith.agent.conversation import Conversation
from ticketsmith.agent.protocols import Journal, Stuck
from ticketsmith.config.agent import CompactionSettings
from ticketsmith.errors import SmithError
from ticketsmith.events import Charged, ConversationStarted, Event, MessageAdded
from ticketsmith.masking import Masker
from ticketsmith.models.model import CHARACTERS_PER_TOKEN, Model, estimate_tokens
from ticketsmith.records.charges import Charge
from ticketsmith.records.messages import Message, Prompt, Reply, UserMessage

ROLE = "summarizer"
INSTRUCTIONS = (
    "This is the record of an agent's work. Write the notes from which it can carry on: what was asked, "
    "what it learned, which files it changed and how, what failed, and what is left. "
    "Be brief, and keep paths, names and errors exact."
)
LEAST_ROOM = 300
MOST_SUMMARY_INPUT = 40_000
MOST_PER_MESSAGE = 1_500


@dataclass
class Compactor:
    settings: CompactionSettings
    summarizer: Callable[[], Model]
    journal: Journal
    mask: Masker
    keep: Callable[[], str] = str
    """Gives the words that must survive exactly, such as the ticket and the plan."""

    def is_due(self, conversation: Conversation, model: Model) -> bool:
        if not self.settings.is_enabled or not conversation.turns:
            return False
        too_soon = conversation.compacted and conversation.turns < self.settings.threshold_iterations
        return conversation.tokens > self._limit(model) and not too_soon

    async def compact(self, role: str, model: Model, *, overflowed: bool = False) -> None:
        """Start the role's conversation afresh. `overflowed` means the model refused it as too long."""
        old, kept = self.journal.conversations[role], self.keep()
        if not self.settings.is_enabled:
            raise Stuck(f"The conversation no longer fits {model.name}. Turn on agent.compaction.")
        limit = min(self._limit(model), old.tokens * 3 // 4) if overflowed else self._limit(model)
        room = limit - estimate_tokens(Prompt(old.system, old.tools, [UserMessage(text=kept)]))
        if room < LEAST_ROOM:
            raise Stuck(
                f"Compacting cannot bring the conversation under {limit:,} tokens, since the task and rules "
                "alone fill that. Raise agent.compaction.max_context_tokens or use a larger model."
            )
        # Notes and last turns get a third of the room each, so the conversation always shrinks.
        notes, charges = await self._summarize(old.messages, room // 3)
        recent = _shorten(
            transcript(_last_turns(old.messages, self.settings.keep_recent_iterations)), room // 3
        )
        parts = (kept, f"# Notes on your work so far\n{notes}", recent and f"# Your last turns\n{recent}")
        opening = UserMessage(text=self.mask("\n\n".join(filter(None, parts))))
        self.journal.record(
            *charges,
            ConversationStarted(role=role, system=old.system, tools=tuple(old.tools), compacted=True),
            MessageAdded(role=role, message=opening),
        )

    def _limit(self, model: Model) -> int:
        return min(self.settings.max_context_tokens, _usable_window(model))

    async def _summarize(self, messages: Sequence[Message], tokens: int) -> tuple[str, list[Event]]:
        """Ask once. If that fails, the trimmed record itself serves as the notes."""

        def failed(charge: Charge) -> None:
            self.journal.record(Charged(role=ROLE, charge=charge))

        self.journal.check_budget()
        record = "\n".join(_shorten(transcript([message]), MOST_PER_MESSAGE) for message in messages)
        try:
            model = self.summarizer()
            shown = _shorten(record, min(MOST_SUMMARY_INPUT, _usable_window(model) * 3 // 4))
            answer = await model.answer(
                Prompt(INSTRUCTIONS, (), [UserMessage(text=shown)]), on_failure=failed
            )
        except SmithError:
            return _shorten(record, tokens), []
        return _shorten(answer.reply.text or record, tokens), [Charged(role=ROLE, charge=answer.charge)]


def transcript(messages: Sequence[Message]) -> str:
    lines = []
    for message in messages:
        if message.text:
            lines.append(f"[{message.role}] {message.text}")
        if isinstance(message, Reply):
            lines += [f"[call] {call.name} {call.arguments}" for call in message.calls]
    return "\n".join(lines)


def _last_turns(messages: Sequence[Message], count: int) -> Sequence[Message]:
    starts = [index for index, message in enumerate(messages) if isinstance(message, Reply)]
    return messages[starts[-count:][0] :] if starts and count else ()


def _usable_window(model: Model) -> int:
    """The tokens of prompt that leave room for a reply."""
    window = model.context_window or 1_000_000
    return window - min(model.max_output_tokens, window // 4)


def _shorten(text: str, tokens: int) -> str:
    """Keep the start and, since the latest work matters most, more of the end."""
    data, size = text.encode(), int(tokens * CHARACTERS_PER_TOKEN)
    if len(data) <= size:
        return text
    return (data[: size // 4] + b"\n[...]\n" + data[-(size * 3 // 4) :]).decode(errors="ignore")
