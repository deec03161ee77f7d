"""The `mcp_servers:` section of smith.yml."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from ticketsmith.config.section import Section

ServerName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9]+([_-][A-Za-z0-9]+)*$", max_length=24)]


class McpServerSettings(Section):
    command: str | None = None
    """The program that serves over stdio. It starts in SMITH_HOME, outside the sandbox."""
    args: tuple[str, ...] = ()
    """Its arguments."""
    env: dict[str, str] = Field(default_factory=dict, repr=False)
    """Its variables, besides HOME, PATH and the like."""
    url: str | None = Field(default=None, pattern=r"^https?://")
    """In place of `command`, the address of a server that speaks Streamable HTTP."""
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Sent to `url` with each request."""
    allow: tuple[str, ...] = ()
    """Tools that run without asking, besides those that the server marks read-only."""
    timeout_seconds: float = Field(default=120, gt=0)
    """For each call."""

    @model_validator(mode="after")
    def _is_reached_one_way(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url.")
        return self
