"""What may start a run with nobody at a terminal, and how much that may cost."""

from pydantic import Field

from ticketsmith.config.section import Section


class TriggerSettings(Section):
    plan_approval: bool = False
    """A run that a label or a comment started waits for `/smith approve` before it edits."""
    runs_per_ticket: int = Field(5, ge=0)
    """Runs on one ticket after which a label or a comment starts no more."""
    follow_rounds: int = Field(5, ge=0)
    """Times that reviews, failing CI or a conflict start a run on one pull request. 0 turns that off."""
    daily_usd: float = Field(50.0, ge=0, allow_inf_nan=False)
    """Dollars that all runs together may spend in a day (UTC) before triggers are refused."""
    daily_tokens: int = Field(50_000_000, ge=0)
    """The same in tokens, which also holds for a model whose price is unknown."""
    poll_seconds: float | None = Field(None, ge=1, allow_inf_nan=False)
    """How often `smith serve` asks the tracker and the forge for news, where no webhook can reach it."""
    quiet_seconds: float = Field(5, ge=0, le=3600)
    """How long a pull request must go without news before a round starts, so that a burst gives one round."""
