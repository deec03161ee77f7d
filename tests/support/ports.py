"""An address for tests of an unreachable service, at which nothing else on the machine can be listening."""

import socket
from functools import cache


def refusing_socket():
    """A port of our own that refuses connections for as long as the socket is open."""
    held = socket.socket()
    held.bind(("127.0.0.1", 0))
    return held


_held = cache(refusing_socket)


def unreachable():
    return f"127.0.0.1:{_held().getsockname()[1]}"
