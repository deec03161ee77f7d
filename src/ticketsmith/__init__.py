"""Ticketsmith turns a ticket into a tested, reviewed pull request.

The names here are the library. Each is imported when first used, so that `smith` starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ticketsmith.agent.chat.session import Response as Response
    from ticketsmith.agent.permissions.gate import Decision as Decision
    from ticketsmith.agent.permissions.gate import Request as Request
    from ticketsmith.agent.tools.base import Tool as Tool
    from ticketsmith.agent.tools.base import ToolError as ToolError
    from ticketsmith.agent.tools.functions import tool as tool
    from ticketsmith.errors import SmithError as SmithError
    from ticketsmith.library.agent import Agent as Agent
    from ticketsmith.library.agent import open_settings as open_settings
    from ticketsmith.library.runs import locate as locate
    from ticketsmith.library.runs import locate_sync as locate_sync
    from ticketsmith.library.runs import run as run
    from ticketsmith.library.runs import run_sync as run_sync
    from ticketsmith.records.runs import RunRequest as RunRequest

_NAMES = {
    "agent.chat.session": ["Response"],
    "agent.permissions.gate": ["Decision", "Request"],
    "agent.tools.base": ["Tool", "ToolError"],
    "agent.tools.functions": ["tool"],
    "errors": ["SmithError"],
    "library.agent": ["Agent", "open_settings"],
    "library.runs": ["locate", "locate_sync", "run", "run_sync"],
    "records.runs": ["RunRequest"],
}


def __getattr__(name: str) -> object:
    for module, names in _NAMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
