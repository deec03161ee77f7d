"""The `learning:` section of smith.yml."""

from pydantic import Field

from ticketsmith.config.section import Section


class LearningSettings(Section):
    every_hours: float | None = Field(default=None, ge=1, allow_inf_nan=False)
    """How often `smith serve` does `smith learn run` for the project. Left out, it never does."""
    logs: tuple[str, ...] = ()
    """Folders of agents' logs, in place of the usual ones of Claude Code and Codex."""
    proposals: int = Field(default=5, ge=0)
    """The most clusters and stale claims that go to the analyst in one round."""
    explorers: int = Field(default=10, ge=0)
    """The most claims that go to an explorer in one audit."""
