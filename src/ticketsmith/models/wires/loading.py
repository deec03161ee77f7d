"""Imports a wire protocol on demand, since each SDK costs a second or two."""

import gc
import importlib
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import httpx2

from ticketsmith.config.agent import CacheStrategy
from ticketsmith.config.providers import WireProtocol
from ticketsmith.models.endpoint import Endpoint

if TYPE_CHECKING:
    from ticketsmith.models.wires.attempt import Wire

STAND_IN_KEY = "unused"
"""What the SDKs are given, so that they look for no key of their own. The HTTP client adds the real one."""

_importing = threading.Lock()


@dataclass(frozen=True)
class Terms:
    """All that stays the same from one request to the next."""

    endpoint: Endpoint
    model: str
    max_tokens: int
    cache: CacheStrategy


def load_wire(protocol: WireProtocol) -> "Callable[[Terms, httpx2.AsyncClient], Wire]":
    # The import makes thousands of classes and no garbage; collecting meanwhile adds half as much time again.
    with _importing:
        collecting = gc.isenabled()
        gc.disable()
        try:
            importlib.import_module("genai_prices.data")
            module = importlib.import_module(f"ticketsmith.models.wires.{protocol}")
        finally:
            if collecting:
                gc.enable()
    open_wire: Callable[[Terms, httpx2.AsyncClient], Wire] = module.open_wire
    return open_wire
