"""A user's own list of steps."""

from typing import Annotated

from pydantic import Field

StepNames = Annotated[tuple[str, ...], Field(min_length=1)]
