"""What the two tools that change a file have in common."""

import posixpath
from typing import ClassVar

from pydantic import PrivateAttr

from ticketsmith.agent.editing.document import split_lines
from ticketsmith.agent.tools.base import Risk, Tool
from ticketsmith.agent.tools.display import clipped
from ticketsmith.agent.tools.read_file import PARSED_BYTES
from ticketsmith.agent.tools.workbench import Workbench, refusals
from ticketsmith.languages.syntax import syntax_errors


class SavingTool(Tool):
    risk: ClassVar[Risk] = Risk.WRITE

    path: str
    _saved: str | None = PrivateAttr(default=None)

    def touches(self) -> list[str] | None:
        """Once the call has run this is the file really written, which a link may have put elsewhere."""
        path = self._saved or posixpath.normpath(self.path)
        return None if path.startswith(("/", "../")) else [path]

    def save(self, bench: Workbench, before: bytes, after: bytes, line: int = 1) -> str:
        """Write the file, and return a warning if a change at `line` broke its syntax.

        The change stays: the next edit of the same reply may complete it, a grammar may lag its language,
        and mending one line costs less than sending the whole change again.
        """
        name = bench.name_of(self.path)
        with refusals(self.path):
            bench.files.write(self.path, after)
        self._saved = name
        broken = syntax_errors(name, after) if len(after) <= PARSED_BYTES else []
        if not broken or len(broken) <= len(syntax_errors(name, before)):
            return ""
        lines = split_lines(after.decode(errors="replace")) or [""]
        at = min(min(broken, key=lambda other: abs(other - line)), len(lines))
        return f" It now has a syntax error at line {at}: {clipped(lines[at - 1].strip(), 120)}"
