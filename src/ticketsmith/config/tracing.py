"""The `tracing:` section of smith.yml."""

import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from ticketsmith.config.section import Section
from ticketsmith.errors import UsageError


def _destination(typed: str) -> str | None:
    if typed.lower() in ("console", "off"):
        return None if typed.lower() == "off" else "console"
    if not re.fullmatch(r"https?://[\w.:\[\]-]+(/\S*)?", typed):
        raise ValueError("give console, off, or an OTLP address such as http://localhost:4318.")
    return typed


class TracingSettings(Section):
    to: Annotated[str, AfterValidator(_destination)] | None = None
    """`console`, or the address of an OTLP/HTTP collector. `SMITH_TRACE` overrides it."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Sent to that address, such as its key."""
    prompts: bool = False
    """Also record prompts, replies, and tools' arguments and results, with secrets masked."""

    def sent_to(self, typed: str | None, source: str = "SMITH_TRACE") -> Self:
        """Another collector is not given this one's key."""
        if not typed or typed == self.to:
            return self
        try:
            return self.model_copy(
                update={"to": _destination(typed), "headers": {} if self.to else self.headers}
            )
        except ValueError as error:
            raise UsageError(f"{source}: {error}") from None
