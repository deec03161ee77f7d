"""Where a model is served, and the one key that may be sent there."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ticketsmith.config.environment import Environment
from ticketsmith.config.providers import PROVIDERS, WireProtocol

if TYPE_CHECKING:
    import httpx2

CONNECT_SECONDS = 10
IDLE_SECONDS = 60
"""Long enough to keep a connection, and so skip a TLS handshake, while tools run between two calls."""

# The vendors' SDKs add headers from the process's own variables. Only these get through.
_KEPT_HEADERS = frozenset(
    ["accept", "accept-encoding", "anthropic-beta", "content-length", "content-type", "host", "user-agent"]
)


@dataclass(frozen=True)
class Endpoint:
    provider: str
    base_url: str
    key: str | None = field(default=None, repr=False)
    key_variable: str | None = None
    """Where the key came from, or where a missing one belongs."""

    @property
    def protocol(self) -> WireProtocol:
        protocol = PROVIDERS[self.provider].protocol
        assert protocol != "cli", "a coding CLI makes its own requests"
        return protocol

    @property
    def is_cli(self) -> bool:
        return PROVIDERS[self.provider].protocol == "cli"

    @property
    def is_vendors_own(self) -> bool:
        return self.base_url == PROVIDERS[self.provider].base_url

    @property
    def label(self) -> str:
        """How errors name it."""
        if self.provider == "compatible":
            return f"The model server at {self.base_url}"
        return self.provider if self.is_vendors_own else f"{self.provider} at {self.base_url}"

    def connect(self, environment: Environment, timeout: float) -> "httpx2.AsyncClient":
        """A client that carries the key, and takes its proxy and authorities from `environment` alone."""
        import httpx2

        origin = httpx2.URL(self.base_url)

        async def prepare(request: httpx2.Request) -> None:
            # Google's SDK would otherwise wait for a connection without limit.
            request.extensions["timeout"] = request.extensions.get("timeout", {}) | {
                "connect": CONNECT_SECONDS
            }
            for name in set(request.headers) - _KEPT_HEADERS:
                del request.headers[name]
            if (request.url.scheme, request.url.netloc) == (origin.scheme, origin.netloc):
                request.headers.update(self._headers())

        return httpx2.AsyncClient(
            trust_env=False,
            proxy=environment.proxy_for(self.base_url),
            verify=environment.ssl_context,
            timeout=timeout,
            limits=httpx2.Limits(keepalive_expiry=IDLE_SECONDS),
            event_hooks={"request": [prepare]},
        )

    def _headers(self) -> dict[str, str]:
        version = {"anthropic-version": "2023-06-01"} if self.protocol == "messages" else {}
        if not self.key:
            return version
        header = {"messages": "x-api-key", "gemini": "x-goog-api-key"}.get(self.protocol)
        return version | ({header: self.key} if header else {"authorization": f"Bearer {self.key}"})
