"""What a tool is: a typed set of arguments that knows how to run."""

import re
from enum import StrEnum
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic import BaseModel, ConfigDict

from ticketsmith.records.messages import ToolSpec

if TYPE_CHECKING:
    from ticketsmith.agent.tools.workbench import Workbench


class Risk(StrEnum):
    READ = "read"
    WRITE = "write"
    """Changes files in the project."""
    COMMAND = "command"
    """Runs a program, which may do anything that its sandbox allows."""


class ToolError(Exception):
    """The call failed in a way that the model can mend. The message is its result."""


class Call(BaseModel):
    """A model's request. The class's docstring and fields are all that the model is told about it.

    A call that is not a `Tool` ends the loop unanswered, and whoever started the loop answers it.
    """

    model_config = ConfigDict(extra="forbid", defer_build=True, use_attribute_docstrings=True)

    @classmethod
    def tool_name(cls) -> str:
        """`ReadFile` is `read_file`."""
        return re.sub(r"(?<!^)(?=[A-Z])", "_", cls.__name__).lower()

    @classmethod
    def spec(cls) -> ToolSpec:
        schema: dict[str, Any] = cls.model_json_schema()
        return ToolSpec(name=cls.tool_name(), description=schema.pop("description"), parameters=schema)


class Tool(Call):
    """A call that the loop runs itself."""

    risk: ClassVar[Risk] = Risk.READ

    async def run(self, bench: "Workbench") -> str:
        """Do the work and return what the model should read, or raise `ToolError`."""
        raise ToolError(f"{self.tool_name()} cannot be run here.")
