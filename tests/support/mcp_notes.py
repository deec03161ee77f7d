"""A small MCP server over stdio."""

import os

from mcp.server import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("notes")
notes = {"todo": "buy milk"}


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def look(title: str) -> str:
    """Read a note."""
    return os.getcwd() if title == "cwd" else notes[title]  # noqa: PTH109


@server.tool()
def erase(title: str) -> str:
    """Erase a note."""
    return f"erased {notes.pop(title)}"


if __name__ == "__main__":
    server.run()
