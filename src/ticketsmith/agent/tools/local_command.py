"""`run_shell` as it is offered in the user's own folder."""

import re

from ticketsmith.agent.tools.run_shell import RunShell

_BLOCKED = re.compile(
    r"(?i)read-?only file|permission denied|not permitted|unreachable|name resolution|resolve host|refused"
    r"|EAI_AGAIN|ENOTFOUND|offline|failed to download"
)


class LocalCommand(RunShell):
    """Run a command in a fresh shell at the project root. timeout: seconds, default 120.
    It is sandboxed, but for git, installs and network tools. unconfined: ask the user to lift the sandbox.
    """

    unconfined: bool = False

    @classmethod
    def tool_name(cls) -> str:
        return RunShell.tool_name()

    @staticmethod
    def looks_blocked(result: str) -> bool:
        return "[exit " in result and bool(_BLOCKED.search(result))
