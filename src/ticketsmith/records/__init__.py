"""Plain values that every layer passes around and the event log stores."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    """An immutable value that survives a round trip through JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)
