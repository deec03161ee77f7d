"""Notices a model that goes round in circles, however long the circle."""

import re
from dataclasses import dataclass, field

from ticketsmith.records.messages import Reply, ToolCall, ToolResult

# Timings and addresses differ from one run of a command to the next and teach the model nothing.
_NOISE = re.compile(r"0x[0-9a-f]+|\d+")


@dataclass
class Repetition:
    stale_turns: int = 0
    """Replies in a row that only made calls which had been made before, with the same results."""
    _seen: set[int] = field(default_factory=set)

    def see_reply(self, reply: Reply) -> None:
        self.stale_turns = self.stale_turns + 1 if reply.calls else 0

    def see_result(self, call: ToolCall, result: ToolResult) -> None:
        exchange = hash((call.name, call.arguments, _NOISE.sub("", result.text)))
        if exchange not in self._seen:
            self._seen.add(exchange)
            self.stale_turns = 0
