"""How long to wait before trying an outside service again."""

import random

from pydantic import Field

from ticketsmith.config.section import Section


class RetrySettings(Section):
    max_retries: int = Field(5, ge=0)
    """Further attempts after a call fails."""
    initial_delay_ms: int = Field(2000, ge=0)
    """The wait before the first retry."""
    backoff_multiplier: float = Field(2.0, ge=1)
    """Each wait is this many times the one before."""
    max_delay_ms: int = Field(60_000, ge=0)
    """The longest wait, unless the service itself asks for a longer one."""

    def delay(self, failures: int, retry_after: float | None = None) -> float:
        """Seconds to wait after this many failures in a row, and never less than the service asked for."""
        ceiling = min(self.initial_delay_ms * self.backoff_multiplier ** (failures - 1), self.max_delay_ms)
        return max(random.uniform(0.5, 1) * ceiling / 1000, retry_after or 0)
