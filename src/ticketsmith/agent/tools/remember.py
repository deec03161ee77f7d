"""The `remember` tool, and the MEMORY.md that it writes."""

import re
from datetime import datetime
from typing import ClassVar

from pydantic import Field

from ticketsmith.agent.tools.base import Risk, Tool
from ticketsmith.agent.tools.workbench import Workbench, refusals

MEMORY = "MEMORY.md"
TITLE = "# Project memory\n"
MOST_CHARACTERS = 8_000


class Remember(Tool):
    """Note in MEMORY.md a lasting fact or preference that later conversations need."""

    risk: ClassVar[Risk] = Risk.WRITE

    note: str = Field(min_length=1, max_length=2_000)

    async def run(self, bench: Workbench) -> str:
        bench.require_writable()
        # A heading inside the note would pass for an entry of its own.
        note = re.sub(r"(?m)^#", r"\\#", bench.mask(self.note.strip()))
        with refusals(MEMORY):
            old = bench.files.read(MEMORY) if bench.resolve(MEMORY).exists() else b""
            start = "" if old.endswith(b"\n") else "\n" if old else TITLE
            entry = f"{start}\n## [{datetime.now():%Y-%m-%d %H:%M}]\n{note}\n"
            bench.files.write(MEMORY, old + entry.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode())
        return f"Noted in {MEMORY}."

    def touches(self) -> list[str]:
        return [MEMORY]

    def _headline(self) -> str:
        return f"remember {self.note}"


def newest_entries(memory: str) -> str:
    """The file, or as many of its last entries as fit."""
    tail = memory[-MOST_CHARACTERS:]
    if tail == memory:
        return memory.strip()
    return f"[Older entries are left out.]\n{tail[max(tail.find('## ['), 0) :].strip()}"
