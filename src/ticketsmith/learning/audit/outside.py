"""Claims that only a program or a server can settle."""

import re
import shlex

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.web import Answered, Web
from ticketsmith.learning.audit.claims import PROGRAMS
from ticketsmith.learning.audit.rules import CURRENT, Finding
from ticketsmith.workspace.shell import Access, Shell

HELP_SECONDS = 10
_WITH_SUBCOMMANDS = ("cargo", "docker", "gh", "git", "npm", "pip", "uv")


class Programs:
    """Asks well-known developer tools for their help, in the sandbox. No command from a file is run."""

    def __init__(self, shell: Shell) -> None:
        self._shell = shell
        self._outputs: dict[str, str] = {}

    async def installed(self, program: str) -> Finding:
        found = await self._output(f"for name in {' '.join(sorted(PROGRAMS))}; do command -v $name; done")
        if re.search(rf"(?m)/{re.escape(program)}$", found):
            return CURRENT
        return "unknown", "It is not installed on this machine."

    async def knows_flag(self, command: str) -> bool:
        """A flag that the help leaves out may still work, so this can only confirm."""
        program, *words, flag = command.split()
        if program not in PROGRAMS or await self.installed(program) != CURRENT:
            return False
        subcommand = words[:1] if program in _WITH_SUBCOMMANDS and words and words[0].isalpha() else []
        asking = shlex.join([program, *subcommand, "-h" if program == "git" else "--help"])
        usage = (await self._output(f'cd "$HOME" && {asking}')).replace("[no-]", "")
        return bool(re.search(rf"{re.escape(flag)}(?![\w-])", usage))

    async def _output(self, command: str) -> str:
        if command not in self._outputs:
            done = await self._shell.run(command, timeout=HELP_SECONDS, access=Access.READ_ONLY)
            self._outputs[command] = done.log.read_text(errors="replace")
        return self._outputs[command]


async def check_url(web: Web, url: str) -> Finding:
    if re.search(r"[{<$*]|example\.(com|org)|/(OWNER|owner|org|your[\w-]*)/|//api\.|/api(/|$)|/v\d+/?$", url):
        return "unknown", "It is a placeholder or an API's address, and was not fetched."
    try:
        page = await web.get(url)
    except Answered as answer:
        return "dead" if answer.status in (404, 410) else "unknown", str(answer)
    except ToolError as error:
        return "unknown", str(error)
    if _site(page.url) == _site(url):
        return CURRENT
    if re.search(r"(?i)log.?in|sign.?in|auth|sso", page.url):
        return "unknown", "It asks for a login."
    return "changed", f"It now leads to {page.url}."


def _site(url: str) -> str:
    return url.split("/")[2].partition("#")[0].lower().removeprefix("www.")
