"""A task's text, from the words on the command line or from --file."""

import sys
from pathlib import Path

from ticketsmith.errors import UsageError
from ticketsmith.records.tickets import MAX_TICKET_BYTES


def read_task(words: list[str], file: Path | None, *, usage: str) -> str:
    """`usage` is the error for giving both or neither. The file `-` is standard input."""
    if bool(words) == bool(file):
        raise UsageError(usage)
    if not file:
        return " ".join(words).encode(errors="replace").decode()
    try:
        with sys.stdin.buffer if str(file) == "-" else file.expanduser().open("rb") as opened:
            content = opened.read(MAX_TICKET_BYTES + 1)
        if len(content) > MAX_TICKET_BYTES:
            raise UsageError(f"{file} is over the limit of 1 MB for a task. Shorten it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
