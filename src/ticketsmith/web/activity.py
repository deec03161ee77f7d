"""A run's events as lines of a log."""

from datetime import datetime

from ticketsmith import events
from ticketsmith.records import Record
from ticketsmith.records.messages import Reply, ToolResult
from ticketsmith.store.database import Database
from ticketsmith.store.tail import last_entries

LONGEST_DETAIL = 3000
_SHOWN = (
    events.MessageAdded,
    events.CliActed,
    events.StepStarted,
    events.Warned,
    events.Approved,
    events.Answered,
    events.BudgetRaised,
    events.RunPaused,
    events.RunEnded,
    events.PullOpened,
    events.PullChanged,
)


class LogLine(Record):
    id: int
    at: datetime
    who: str
    """A role, a person, or `step` or `run`."""
    text: str
    detail: str = ""
    """The start of a tool's result, or of what a model said."""
    failed: bool = False


class Log(Record):
    lines: list[LogLine]
    earlier: int | None
    """Give this as `before` for the lines that precede these."""


def run_log(database: Database, run_id: str, limit: int, before: int | None = None) -> Log:
    entries = last_entries(database, run_id, limit, _SHOWN, before)
    told = ((entry, _told(entry.event) or _decided(entry.event)) for entry in entries)
    lines = [
        LogLine(id=entry.id, at=entry.at, who=it[0], text=it[1][:300], detail=_cut(it[2]), failed=it[3])
        for entry, it in told
        if it
    ]
    return Log(lines=lines, earlier=entries[0].id if len(entries) == limit else None)


def _told(event: events.Event) -> tuple[str, str, str, bool] | None:
    match event:
        case events.MessageAdded(message=ToolResult() as result):
            return event.role, event.headline or result.name, result.text, result.is_error
        case events.MessageAdded(message=Reply(text=text)) if text.strip():
            first, _, rest = text.strip().partition("\n")
            return event.role, first, text if rest or len(first) > 100 else "", False
        case events.CliActed():
            return event.role, event.headline, "", False
        case events.StepStarted():
            return "step", event.step, "", False
        case events.Warned():
            return "run", event.text, "", False
        case events.RunPaused():
            return "run", f"waits: {event.detail}", "", False
        case events.RunEnded():
            return "run", event.status.replace("_", " "), "\n".join(event.reasons), event.status == "failed"
    return None


def _decided(event: events.Event) -> tuple[str, str, str, bool] | None:
    match event:
        case events.Approved():
            return event.by, f"approved the {'plan' if event.subject == 'plan' else 'CI changes'}", "", False
        case events.Answered():
            return event.by, f"said: {event.text}", event.text * (len(event.text) > 100), False
        case events.BudgetRaised():
            return "run", f"budget raised to ${event.budget.usd:g}", "", False
        case events.PullOpened():
            return "run", f"pull request {event.url}", "", False
        case events.PullChanged():
            return "run", f"pull request {event.state}", "", False
    return None


def _cut(text: str) -> str:
    more = len(text) - LONGEST_DETAIL
    return f"{text[:LONGEST_DETAIL]}\n… and {more:,} more characters" if more > 0 else text
