"""A standalone program: lets a command with its own loopback reach chosen ports of the real one.

Usage: relay.py outside PORTS SANDBOX... relay.py inside PORTS COMMAND... The inside half listens on the
ports and hands its sockets to the outside half, which connects each caller to the real service.
"""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from threading import Thread

_CHANNEL = 200


def inside(ports: list[int], command: list[str]) -> None:
    with socket.socket(fileno=_CHANNEL) as channel:
        listeners = [socket.create_server(("127.0.0.1", port)) for port in ports]
        socket.send_fds(channel, [b"."], [listener.fileno() for listener in listeners])
    sys.exit(subprocess.call(command))


def outside(ports: list[int], command: list[str]) -> None:
    ours, theirs = socket.socketpair()
    os.dup2(theirs.detach(), _CHANNEL)
    process = subprocess.Popen(command, pass_fds=[_CHANNEL])
    Thread(target=_receive, args=(ours, ports), daemon=True).start()
    sys.exit(process.wait())


def _receive(channel: socket.socket, ports: list[int]) -> None:
    for port, descriptor in zip(ports, socket.recv_fds(channel, 1, len(ports))[1], strict=True):
        Thread(target=_serve, args=(socket.socket(fileno=descriptor), port), daemon=True).start()


def _serve(listener: socket.socket, port: int) -> None:
    while True:
        Thread(target=_connect, args=(listener.accept()[0], port), daemon=True).start()


def _connect(caller: socket.socket, port: int) -> None:
    with suppress(OSError), caller, socket.create_connection(("localhost", port)) as service:
        answers = Thread(target=_copy, args=(service, caller), daemon=True)
        answers.start()
        _copy(caller, service)
        answers.join()


def _copy(source: socket.socket, target: socket.socket) -> None:
    with suppress(OSError):
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)


if __name__ == "__main__":
    half = inside if sys.argv[1] == "inside" else outside
    half([int(port) for port in sys.argv[2].split(",")], sys.argv[3:])
