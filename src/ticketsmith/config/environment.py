"""Keys, proxies and certificates: all that Ticketsmith takes from its surroundings."""

import re
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from ticketsmith.config.certificates import bundle_file, read_certificates, system_certificates
from ticketsmith.errors import UsageError

CA_VARIABLES = (
    "SMITH_CA_BUNDLE",
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "NODE_EXTRA_CA_CERTS",
)
PROXY_LOOPBACK = "<-loopback>"
"""In NO_PROXY, as in Chromium's bypass list, this sends even loopback addresses through the proxy."""

_CA_VARIABLES_OF_TOOLS = (*CA_VARIABLES[1:], "PIP_CERT", "CARGO_HTTP_CAINFO", "BUNDLE_SSL_CA_CERT")
_LOOPBACK = ("localhost", "127.0.0.1", "::1", "127.0.0.0/8")
_DEFAULT_PORTS = {"http": 80, "https": 443}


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
        """One file with the system's authorities and the company's. None when there is no company CA."""
        return str(bundle_file(self._authorities)) if any(map(self.get, CA_VARIABLES)) else None

    @cached_property
    def ssl_context(self) -> ssl.SSLContext:
        """Trusts the system's authorities and the company's."""
        context = ssl.create_default_context(cadata=self._authorities)
        if folder := self.get("SSL_CERT_DIR"):
            context.load_verify_locations(capath=folder)
        return context

    @cached_property
    def _authorities(self) -> str:
        certificates = system_certificates()
        files = {self.get(name): name for name in reversed(CA_VARIABLES)}
        for file, name in files.items():
            try:
                certificates += read_certificates(Path(file).expanduser()) if file else []
            except UsageError as error:
                source = f"{name} or ca_bundle" if name == "SMITH_CA_BUNDLE" else name
                raise UsageError(f"{error} It is named by {source}.") from error
        return "".join(dict.fromkeys(certificates))

    def proxy_for(self, url: str) -> str | None:
        """The proxy that HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY choose for this address."""
        address = urlsplit(url)
        host = (address.hostname or "").rstrip(".")
        port = address.port or _DEFAULT_PORTS.get(address.scheme)
        if any(_covers(entry, host, port) for entry in self._exempt_hosts()):
            return None
        return self._proxy(address.scheme)

    def network_variables(self) -> dict[str, str]:
        """The proxy and CA variables, spelled in each way that git and package managers look for."""
        proxies = {f"{scheme}_proxy": proxy for scheme in _DEFAULT_PORTS if (proxy := self._proxy(scheme))}
        if proxies:
            exempt = self._exempt_hosts()
            # curl, and so git, reads * only when it stands alone.
            proxies["no_proxy"] = "*" if "*" in exempt else ",".join(exempt)
        variables = proxies | {name.upper(): value for name, value in proxies.items()}
        if bundle := self.ca_bundle:
            variables |= dict.fromkeys(_CA_VARIABLES_OF_TOOLS, bundle)
        return variables

    def _either_case(self, name: str) -> str | None:
        return self.get(name) or self.get(name.upper())

    def _proxy(self, scheme: str) -> str | None:
        name = f"{scheme}_proxy" if self._either_case(f"{scheme}_proxy") else "all_proxy"
        if not (proxy := self._either_case(name)):
            return None
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not _is_proxy_address(proxy):
            raise UsageError(
                f"{name.upper()} is not a proxy's address. Write it as http://HOST:PORT, "
                "with any password percent-encoded."
            )
        return proxy

    def _exempt_hosts(self) -> list[str]:
        listed = re.findall(r"[^,;\s]+", (self._either_case("no_proxy") or "").lower())
        entries = [re.sub(r"^\*\.", ".", entry) for entry in listed if entry != PROXY_LOOPBACK]
        return entries if PROXY_LOOPBACK in listed else list(dict.fromkeys([*entries, *_LOOPBACK]))


def _is_proxy_address(proxy: str) -> bool:
    try:
        address = urlsplit(proxy)
        has_host = bool(address.hostname) and address.port != 0
    except ValueError:
        return False
    return has_host and address.scheme in ("http", "https", "socks5", "socks5h")


def _covers(entry: str, host: str, port: int | None) -> bool:
    """Whether a NO_PROXY entry (*, a domain, an address or a range, perhaps with a port) names this host."""
    if with_port := re.fullmatch(r"(\[.*\]|[^:]*):(\d+)", entry):
        return int(with_port[2]) == port and _covers(with_port[1], host, port)
    name = entry.strip("[].")
    try:
        return ip_address(host) in ip_network(name, strict=False)
    except ValueError:
        return name in ("*", host) or host.endswith(f".{name}")
