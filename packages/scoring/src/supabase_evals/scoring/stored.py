"""The base of everything that is written to disk."""

from pydantic import BaseModel, ConfigDict


class Stored(BaseModel):
    # Schemas are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(frozen=True, defer_build=True)
