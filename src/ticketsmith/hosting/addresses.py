"""Addresses of repositories and servers, however they are written."""

import re
from fnmatch import fnmatch
from urllib.parse import unquote, urlsplit

from ticketsmith.errors import UsageError

_SSH = re.compile(r"ssh://(?:[^@/]+@)?([^:/]+)(?::\d+)?/(.*)|[\w.-]+@([\w.-]+):/?(.*)", re.IGNORECASE)


def is_ssh(url: str) -> bool:
    return bool(_SSH.fullmatch(url))


def split(url: str) -> tuple[str, str]:
    """The origin and the path (no `.git`, no slash at either end) of the page that a browser would show."""
    if found := _SSH.fullmatch(url):
        url = f"https://{found[1] or found[3]}/{found[2] or found[4]}"
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        port = "" if parts.port in (None, {"http": 80, "https": 443}.get(parts.scheme)) else f":{parts.port}"
    except ValueError as error:
        raise UsageError(f"That address cannot be read ({error}). Copy it from your browser.") from None
    host = parts.hostname or ""
    if not re.fullmatch(r"[\w.:-]*", host):  # Parsers disagree on where such a host's name ends.
        raise UsageError("That address cannot be read. Copy it from your browser.")
    host = f"[{host}]" if ":" in host else re.sub(r"^www\.(?=git(hub|lab)\.com$)", "", host)
    return f"{parts.scheme}://{host}{port}", parts.path.strip("/").removesuffix(".git")


def page(url: str) -> str:
    return "/".join(split(url)).rstrip("/")


def is_same(one: str, other: str) -> bool:
    return unquote(page(one)).lower() == unquote(page(other)).lower()


def is_at(url: str, hosts: tuple[str, ...]) -> bool:
    """Whether it is on one of these hosts, over HTTPS. A host may have wildcards."""
    return any(fnmatch(split(url)[0], f"https://{host}") for host in hosts)


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(r"localhost|::1|127(\.\d{1,3}){3}", urlsplit(split(url)[0]).hostname or ""))
