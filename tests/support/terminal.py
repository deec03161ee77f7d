"""`smith` on a real pseudo-terminal, and the screen that a person would see."""

import fcntl
import os
import select
import struct
import termios
import time
from contextlib import suppress

import pyte


class Terminal:
    def __init__(self, smith, *arguments, columns=80, **options):
        self._screen = pyte.Screen(columns, 500)
        self._stream = pyte.ByteStream(self._screen)
        self._ours, theirs = os.openpty()
        self._screen.write_process_input = self.type
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 500, columns, 0, 0))
        smith.variables["TERM"] = "xterm-256color"
        self.process = smith.start(
            *arguments,
            **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **options,
        )
        os.close(theirs)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self._ours)

    @property
    def lines(self):
        rows = (self._screen.buffer[number] for number in sorted(self._screen.buffer))
        return ["".join(row[at].data for at in range(max(row, default=-1) + 1)).rstrip() for row in rows]

    def type(self, keys):
        os.write(self._ours, keys.encode())

    def send(self, line, expected):
        """Type a line at the prompt, and wait for its outcome and the next prompt."""
        self.type(f"{line}\r")
        self.wait_for(expected, at_prompt=True)

    def wait_for(self, text, at_prompt=False):
        deadline = time.monotonic() + 90
        while True:
            shown = "\n".join(self.lines)
            if text in shown and (not at_prompt or "\n>\n" in shown.rpartition(text)[2] + "\n"):
                return
            assert time.monotonic() < deadline, f"{text!r} did not appear:\n{shown.rstrip()}"
            if select.select([self._ours], [], [], 1)[0]:
                with suppress(OSError):
                    self._stream.feed(os.read(self._ours, 65536))
                    continue
                raise AssertionError(f"smith ended before {text!r}:\n{shown.rstrip()}")

    def colour_of(self, text):
        row = next(number for number, line in enumerate(self.lines) if text in line)
        return self._screen.buffer[sorted(self._screen.buffer)[row]][self.lines[row].index(text)].fg
