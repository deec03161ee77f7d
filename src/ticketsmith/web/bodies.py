"""What every request's body has in common."""

from pydantic import BaseModel, ConfigDict, field_validator


class Body(BaseModel):
    """With a length to check, the library also refuses text that is not Unicode."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_max_length=1_000_000)

    @field_validator("*")
    @classmethod
    def _is_storable(cls, value: object) -> object:
        if isinstance(value, str) and "\0" in value:
            raise ValueError("text cannot hold a NUL character")
        return value
