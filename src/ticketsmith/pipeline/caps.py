"""The day's spending, which bounds what can be started with nobody at a terminal."""

from datetime import UTC, datetime

from ticketsmith.config.triggers import TriggerSettings
from ticketsmith.store.runs import RunStore


def over_daily_cap(store: RunStore, caps: TriggerSettings) -> str | None:
    """Which cap has been reached, in words that stay the same all day; None if neither has."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    charges = store.charges_since(midnight)
    if sum(charge.usd or 0 for charge in charges) >= caps.daily_usd:
        cap, key = f"${caps.daily_usd:g}", "daily_usd"
    elif sum(charge.tokens.total for charge in charges) >= caps.daily_tokens:
        cap, key = f"{caps.daily_tokens:,} tokens", "daily_tokens"
    else:
        return None
    return f"The cap of {cap} for {midnight:%Y-%m-%d} (UTC) is reached. Wait, or raise `triggers.{key}`."
