"""Fetches pages from the public internet, and from nowhere else.

A name is looked up once, here, and the connection is made to the address that was checked. A proxy is
given that address too, so neither it nor a second answer from DNS can lead anywhere else.
"""

import asyncio
import socket
import zlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

import httpx2

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.config.environment import Environment

MOST_BYTES = 2_000_000
MOST_REDIRECTS = 5
SECONDS = 30

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_AZURE_HOST_AGENT = ip_address("168.63.129.16")
_HEADERS = {
    "User-Agent": "Ticketsmith",
    "Accept": "text/markdown, text/html, text/*;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}


class Answered(ToolError):
    """The server was reached, and gave no page."""

    def __init__(self, url: httpx2.URL, response: httpx2.Response) -> None:
        super().__init__(f"{url} answered {response.status_code} {response.reason_phrase}.")
        self.status = response.status_code


def is_public(address: Address) -> bool:
    """An IPv6 address that wraps an IPv4 one is judged by what it wraps."""
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if wrapped := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(wrapped)
        return address in _GLOBAL_UNICAST and address.is_global
    return address.is_global and not address.is_multicast and address != _AZURE_HOST_AGENT


async def look_up(host: str) -> list[Address]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(ip_address(place[0]) for *_, place in found))


def web_address(text: str, base: httpx2.URL | None = None) -> httpx2.URL:
    try:
        url = base.join(text) if base else httpx2.URL(text if "://" in text else f"https://{text}")
        is_valid = (
            url.scheme in ("http", "https")
            and bool(url.host)
            and "%" not in url.host
            and 0 < (url.port or 1) < 2**16
        )
    except (httpx2.InvalidURL, ValueError):
        is_valid = False
    if not is_valid or url.userinfo:
        raise ToolError(f"{text[:200]} is not an http or https address without a password.")
    return url


@dataclass(frozen=True)
class Page:
    url: str
    media_type: str
    text: str
    is_whole: bool


@dataclass(frozen=True)
class Web:
    environment: Environment
    resolve: Callable[[str], Awaitable[list[Address]]] = look_up
    allows: Callable[[Address], bool] = is_public

    async def get(self, address: str) -> Page:
        url = web_address(address.strip())
        try:
            async with asyncio.timeout(SECONDS):
                for _ in range(MOST_REDIRECTS + 1):
                    if isinstance(found := await self._visit(url), Page):
                        return found
                    url = found
        except TimeoutError:
            raise ToolError(f"{url.host} did not answer in {SECONDS} s.") from None
        except (httpx2.HTTPError, zlib.error) as error:
            raise ToolError(f"{url.host} could not be read: {error or type(error).__name__}") from None
        raise ToolError(f"{address} redirects more than {MOST_REDIRECTS} times.")

    async def _visit(self, url: httpx2.URL) -> Page | httpx2.URL:
        """The page, or where it redirects to."""
        *first, last = await self._checked(url.raw_host.decode())
        for address in first:
            try:
                return await self._request(url, address)
            except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError):
                continue
        return await self._request(url, last)

    async def _checked(self, host: str) -> list[Address]:
        try:
            addresses = await self.resolve(host)
        except (OSError, ValueError):
            addresses = []
        if not addresses:
            raise ToolError(f"The name {host} could not be looked up.")
        if not all(map(self.allows, addresses)):
            raise ToolError(f"Refused: {host} is a private, loopback or link-local address.")
        return addresses

    async def _request(self, url: httpx2.URL, address: Address) -> Page | httpx2.URL:
        client = httpx2.AsyncClient(
            proxy=self.environment.proxy_for(str(url)),
            verify=self.environment.ssl_context,
            trust_env=False,
            timeout=httpx2.Timeout(SECONDS, connect=8),
        )
        pinned, headers = url.copy_with(host=str(address)), {**_HEADERS, "Host": url.netloc.decode()}
        extensions = {"sni_hostname": url.raw_host.decode()}
        async with client, client.stream("GET", pinned, headers=headers, extensions=extensions) as response:
            if response.has_redirect_location:
                return web_address(response.headers["Location"], base=url)
            if not response.is_success:
                raise Answered(url, response)
            body = await _body(response)
        media_type = response.headers.get("Content-Type", "text/plain").partition(";")[0].strip().lower()
        text = body[:MOST_BYTES].decode(response.encoding or "utf-8", errors="replace")
        return Page(str(url), media_type, text, is_whole=len(body) <= MOST_BYTES)


async def _body(response: httpx2.Response) -> bytes:
    """Up to a byte past the limit, however well the rest would compress."""
    is_packed = response.headers.get("Content-Encoding", "").lower() == "gzip"
    unpacker, body = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray()
    async for chunk in response.aiter_raw():
        body += unpacker.decompress(chunk, MOST_BYTES + 1 - len(body)) if is_packed else chunk
        if len(body) > MOST_BYTES or unpacker.eof:
            break
    return bytes(body)
