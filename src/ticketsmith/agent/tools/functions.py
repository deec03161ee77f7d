"""Tools made from plain functions, by a library user or an installed plugin."""

import asyncio
import inspect
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, get_type_hints, overload

from pydantic import Field, create_model
from pydantic_core import to_json

from ticketsmith.agent.tools.base import Risk, Tool, ToolError
from ticketsmith.agent.tools.workbench import Workbench
from ticketsmith.errors import UsageError
from ticketsmith.workspace.excerpt import excerpt

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "ticketsmith.tools"

Function = Callable[..., Any]


@overload
def tool(function: Function, *, risk: Risk | str = ..., name: str | None = ...) -> type[Tool]: ...
@overload
def tool(*, risk: Risk | str = ..., name: str | None = ...) -> Callable[[Function], type[Tool]]: ...
def tool(
    function: Function | None = None, *, risk: Risk | str = Risk.READ, name: str | None = None
) -> type[Tool] | Callable[[Function], type[Tool]]:
    """The model is told the function's name, docstring and parameters. It may be async or not."""

    def convert(function: Function) -> type[Tool]:
        return _from_function(function, Risk(risk), name or function.__name__)

    return convert(function) if function else convert


def as_tool(given: type[Tool] | Function, name: str | None = None) -> type[Tool]:
    return given if isinstance(given, type) and issubclass(given, Tool) else tool(given, name=name)


def _from_function(function: Function, its_risk: Risk, name: str) -> type[Tool]:
    parameters, hints = inspect.signature(function).parameters, get_type_hints(function, include_extras=True)
    by_name = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
    if not name.isidentifier() or any(parameter.kind not in by_name for parameter in parameters.values()):
        raise UsageError(f"{name} cannot be a tool. Use a named function with named parameters.")

    class FunctionTool(Tool):
        risk: ClassVar[Risk] = its_risk

        @classmethod
        def tool_name(cls) -> str:
            return name

        async def run(self, bench: Workbench) -> str:
            arguments = {key: getattr(self, f"given_{key}") for key in parameters}
            try:
                result = await asyncio.to_thread(function, **arguments)
                result = await result if inspect.isawaitable(result) else result
            except ToolError:
                raise
            except Exception as error:
                raise ToolError(f"{name} failed: {type(error).__name__}: {error}") from error
            text = result if isinstance(result, str) else to_json(result, fallback=str).decode()
            return excerpt(bench.mask(text))

        def touches(self) -> list[str] | None:
            return None if its_risk in (Risk.WRITE, Risk.COMMAND) else []

    # Prefixed, so that a parameter may be called `run` or `json`.
    fields: dict[str, Any] = {
        f"given_{key}": (hints.get(key, str), Field(... if it.default is it.empty else it.default, alias=key))
        for key, it in parameters.items()
    }
    return create_model(name, __base__=FunctionTool, __doc__=inspect.getdoc(function) or name, **fields)


@cache
def installed_plugins() -> "dict[str, EntryPoint]":
    """By the name of the tool that each supplies."""
    from importlib.metadata import entry_points

    return {point.name: point for point in entry_points(group=ENTRY_POINTS)}


def plugin_tools(warn: Callable[[str], None]) -> list[type[Tool]]:
    tools = []
    for name, point in installed_plugins().items():
        try:
            tools.append(as_tool(point.load(), name))
        except Exception as error:
            warn(f"The plugin tool {name} ({point.value}) could not be loaded: {error}")
    return tools
