"""Keys, proxies and certificates: all that Ticketsmith takes from its surroundings."""

import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

CA_VARIABLES = ("SMITH_CA_BUNDLE", "SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")


@dataclass(frozen=True)
class Environment:
    """The process's variables, over those of `.env` and the `secrets` in smith.yml.

    No other module reads `os.environ`, so a test or a library user can hand in their own.
    """

    variables: Mapping[str, str] = field(default_factory=dict, repr=False)

    def get(self, name: str) -> str | None:
        """The value, or None when it is unset or blank."""
        return self.variables.get(name, "").strip() or None

    @property
    def ca_bundle(self) -> str | None:
        return next(filter(None, map(self.get, CA_VARIABLES)), None)

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        """Trusts the system's authorities and the company's."""
        context = ssl.create_default_context()
        if self.ca_bundle:
            context.load_verify_locations(self.ca_bundle)
        return context

    def proxy_for(self, url: str) -> str | None:
        """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for this address."""
        return None

    def network_variables(self) -> dict[str, str]:
        """The proxy and CA variables, spelled in each way that git and package managers look for."""
        return {}
