"""What every part of smith.yml has in common."""

from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A mapping in the settings file, in which an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)
