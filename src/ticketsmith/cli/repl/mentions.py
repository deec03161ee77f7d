"""Files that a message names with @."""

import re

from ticketsmith.agent.tools.base import ToolError
from ticketsmith.agent.tools.read_file import ReadFile
from ticketsmith.library.agent import Agent

MOST_FILES = 10
_MENTION = re.compile(r'(?<!\S)@(?:"([^"\n]+)"|(\S*[^\s.,;:!?)]))')


async def attachments(agent: Agent, message: str) -> str:
    """Each as `read_file` gives it. One that needs consent is left for the agent."""
    if ReadFile not in list(agent.toolbox()):
        return ""
    parts = []
    for path in list(dict.fromkeys(map("".join, _MENTION.findall(message))))[:MOST_FILES]:
        try:
            if await agent.folder.read(path) is not None:
                parts.append(f"# {path}\n{await ReadFile(path=path).run(agent.folder.bench())}")
        except ToolError:
            continue
    return "\n\n".join(parts)
