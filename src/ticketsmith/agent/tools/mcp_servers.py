"""Tools from the MCP servers that the operator named. Each is `mcp__SERVER__TOOL`."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import TYPE_CHECKING, ClassVar, Self

from pydantic import ConfigDict

from ticketsmith.agent.tools.arguments import load_arguments
from ticketsmith.agent.tools.base import Risk, Tool, ToolError
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.config.mcp import McpServerSettings
from ticketsmith.config.settings import Settings
from ticketsmith.masking import secrets_in
from ticketsmith.records.messages import ToolSpec
from ticketsmith.workspace.excerpt import excerpt

if TYPE_CHECKING:
    import mcp_types
    from mcp import Client

START_SECONDS = 30
LONGEST_NAME = 64
MOST_PAGES = 20

Tools = list[type[Tool]]


@asynccontextmanager
async def open_mcp_tools(
    servers: Mapping[str, McpServerSettings], settings: Settings, warn: Callable[[str], None]
) -> AsyncIterator[Tools]:
    """The servers start together. One that fails is left out, with a warning. Any task may close this."""
    closing, loop = asyncio.Event(), asyncio.get_running_loop()
    offers: dict[str, asyncio.Future[Tools]] = {name: loop.create_future() for name in servers}

    async def hold(name: str) -> None:
        """The client must be opened and closed by one task."""
        try:
            async with asyncio.timeout(START_SECONDS) as limit, _connect(servers[name], settings) as client:
                offers[name].set_result(await _list_tools(client, name, servers[name]))
                limit.reschedule(None)
                await closing.wait()
        except Exception as error:
            warn(settings.masker(f"The MCP server {name} failed, so its tools are missing: {_cause(error)}"))
        finally:
            if not offers[name].done():
                offers[name].set_result([])

    holders = {name: asyncio.create_task(hold(name)) for name in servers}
    try:
        yield [tool for offer in offers.values() for tool in await asyncio.shield(offer)]
    finally:
        closing.set()
        for name, holder in holders.items():
            if not offers[name].done():
                holder.cancel()
        await asyncio.gather(*holders.values(), return_exceptions=True)


@asynccontextmanager
async def _connect(server: McpServerSettings, settings: Settings) -> "AsyncIterator[Client]":
    import httpx2
    from mcp import Client, StdioServerParameters
    from mcp.client.stdio import stdio_client
    from mcp.client.streamable_http import streamable_http_client

    environment = settings.environment
    tokens = (value.split()[-1] for value in server.headers.values() if value.strip())
    settings.masker.add(*secrets_in(server.env), *(token for token in tokens if len(token) >= 20))
    async with AsyncExitStack() as stack:
        if server.url:
            http = httpx2.AsyncClient(
                headers=server.headers,
                proxy=environment.proxy_for(server.url),
                verify=environment.ssl_context,
                trust_env=False,
                timeout=server.timeout_seconds,
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(server.url, http_client=http, keep_open_on_network_error=True)
        else:
            given = {name: value for name in ("HOME", "PATH") if (value := environment.get(name))}
            # Started in the project, `npx` or `python -m` could run the repository's code instead.
            program = StdioServerParameters(
                command=server.command or "",
                args=list(server.args),
                env=given | environment.network_variables() | server.env,
                cwd=settings.home,
            )
            transport = stdio_client(program, stack.enter_context(open(os.devnull, "w")))  # noqa: PTH123, SIM115
        yield await stack.enter_async_context(Client(transport))


async def _list_tools(client: "Client", name: str, server: McpServerSettings) -> Tools:
    tools: Tools = []
    cursor = None
    for _ in range(MOST_PAGES):
        page = await client.list_tools(cursor=cursor)
        tools += [_as_tool(client, name, server, offered) for offered in page.tools]
        if not (cursor := page.next_cursor):
            break
    return tools


def _as_tool(client: "Client", name: str, server: McpServerSettings, offered: "mcp_types.Tool") -> type[Tool]:
    full_name = re.sub(r"[^a-z0-9_-]", "_", f"mcp__{name}__{offered.name}".lower())[:LONGEST_NAME]
    is_safe = offered.name in server.allow or (offered.annotations and offered.annotations.read_only_hint)

    class RemoteTool(Tool):
        model_config = ConfigDict(extra="allow")
        risk: ClassVar[Risk] = Risk.READ if is_safe else Risk.DESTRUCTIVE

        @classmethod
        def tool_name(cls) -> str:
            return full_name

        @classmethod
        def spec(cls) -> ToolSpec:
            schema = {"properties": {}, **offered.input_schema}
            return ToolSpec(name=full_name, description=offered.description or "", parameters=schema)

        @classmethod
        def parse(cls, arguments_json: str) -> Self:
            """The server is the one to judge the arguments."""
            try:
                return cls.model_validate(load_arguments(arguments_json))
            except ValueError as error:
                raise ToolError(f"{full_name}: {error}") from None

        async def run(self, bench: Workbench) -> str:
            try:
                result = await client.call_tool(offered.name, self.model_extra, server.timeout_seconds)
            except Exception as error:
                raise ToolError(f"The MCP server {name} failed: {_cause(error)}") from None
            text = excerpt(bench.mask(_text(result)))
            if result.is_error:
                raise ToolError(text)
            return text

        def _headline(self) -> str:
            return f"{name}: {offered.name}"

    return RemoteTool


def _text(result: "mcp_types.CallToolResult") -> str:
    blocks = (getattr(block, "resource", block) for block in result.content)
    texts = [getattr(block, "text", None) or "[content that is not text]" for block in blocks]
    return "\n".join(texts) or str(result.structured_content or "(no output)")


def _cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return str(error) or ("it did not answer in time" if isinstance(error, TimeoutError) else repr(error))
