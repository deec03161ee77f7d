"""The `delegate` tool. The conversation that offers it also runs it."""

from pydantic import Field

from ticketsmith.agent.tools.base import Tool

MOST_TASKS = 8


class Delegate(Tool):
    """Give independent tasks to sub-agents, which work at once and report back. Each sees only its task."""

    tasks: list[str] = Field(min_length=1, max_length=MOST_TASKS)
    persona: str | None = None

    def _headline(self) -> str:
        return f"delegate {self.tasks[0] if len(self.tasks) == 1 else f'{len(self.tasks)} tasks'}"
