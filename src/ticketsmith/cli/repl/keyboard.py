"""Reads what the user types, line by line. `editor` does the same with editing and completion."""

import asyncio
import os
import sys
import termios
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol

from rich.console import Console

CTRL_C = "\x03"
"""The message that stands for Ctrl-C at an empty prompt."""


class Keyboard(Protocol):
    async def message(self, on_shown: Callable[[], None]) -> str:
        """Raises EOFError when the user leaves."""
        ...

    async def choice(self, question: str) -> str:
        """Keys pressed before the question was shown do not answer it."""
        ...


class LineKeyboard:
    def __init__(self, console: Console) -> None:
        self._console = console

    async def message(self, on_shown: Callable[[], None]) -> str:
        self._show("> ")
        on_shown()
        text = await _line()
        while text.endswith("\\"):
            self._show("  ")
            text = f"{text[:-1]}\n{await _line()}"
        return text

    async def choice(self, question: str) -> str:
        discard_typed()
        self._show(question)
        with echoing(True):
            return await _line()

    def _show(self, prompt: str) -> None:
        if sys.stdin.isatty():
            self._console.print(prompt, end="")


async def _line() -> str:
    """Read by the byte, so that no later line waits in a buffer where the event loop cannot see it."""
    loop, descriptor, line = asyncio.get_running_loop(), sys.stdin.fileno(), b""
    while not line.endswith(b"\n"):
        ready = asyncio.Event()
        with suppress(PermissionError):  # A plain file cannot be waited for, and is always ready.
            loop.add_reader(descriptor, ready.set)
            try:
                await ready.wait()
            finally:
                loop.remove_reader(descriptor)
        if not (byte := os.read(descriptor, 1)) and not line:
            raise EOFError
        line += byte or b"\n"
    return line.decode("utf-8-sig", errors="replace").rstrip("\r\n")


def discard_typed() -> None:
    if sys.stdin.isatty():
        termios.tcflush(sys.stdin, termios.TCIFLUSH)


@contextmanager
def echoing(is_on: bool) -> Iterator[None]:
    """With the echo off, keys pressed during a turn wait for the next prompt and do not tear the display."""
    if not sys.stdin.isatty():
        yield
        return
    before, changed = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    changed[3] = changed[3] | termios.ECHO if is_on else changed[3] & ~termios.ECHO
    termios.tcsetattr(sys.stdin, termios.TCSANOW, changed)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)
