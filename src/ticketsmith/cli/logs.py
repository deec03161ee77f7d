"""The log of a command that keeps running: plain lines, or one JSON object a line."""

import json
import logging
from datetime import UTC, datetime

from ticketsmith import events
from ticketsmith.errors import UsageError
from ticketsmith.pipeline.engine import Engine
from ticketsmith.pipeline.state import RunState

FIELDS = ("run", "status", "step", "result", "seconds")

logger = logging.getLogger("ticketsmith.runs")


class Masked(logging.Formatter):
    def __init__(self, engine: Engine, as_json: bool) -> None:
        super().__init__("%(asctime)s %(message)s")
        self._engine, self._as_json = engine, as_json

    def format(self, record: logging.LogRecord) -> str:
        return self._engine.settings.masker(self._json(record) if self._as_json else super().format(record))

    def _json(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **{name: getattr(record, name) for name in FIELDS if hasattr(record, name)},
        }
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def log_to_stderr(engine: Engine) -> None:
    """Also has the engine's runs logged."""
    kind = (engine.settings.environment.get("SMITH_LOG_FORMAT") or "text").lower()
    if kind not in ("text", "json"):
        raise UsageError(f'SMITH_LOG_FORMAT is "{kind}". Set it to text or json.')
    handler = logging.StreamHandler()
    handler.setFormatter(Masked(engine, as_json=kind == "json"))
    logging.basicConfig(handlers=[handler], force=True)
    ours = logging.getLogger("ticketsmith")
    ours.setLevel(ours.level or logging.INFO)
    engine.listener = _report


def _report(event: events.Event, state: RunState) -> None:
    if isinstance(event, events.StepFinished):
        facts = {"run": state.id, "step": event.step, "result": event.result, "seconds": event.seconds}
        logger.info("Run %s: %s %s", state.id, event.step, event.result, extra=facts)
    elif isinstance(event, events.RunStarted | events.RunPaused | events.RunQueued | events.RunEnded):
        why = f" {json.dumps(' '.join(state.reasons)[:500], ensure_ascii=False)}" if state.reasons else ""
        logger.info(
            "Run %s: %s%s", state.id, state.status, why, extra={"run": state.id, "status": state.status}
        )
