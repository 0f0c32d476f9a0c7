"""The base of every value that is read from or written to a file."""

import hashlib

from pydantic import BaseModel, ConfigDict
from pydantic_core import to_json


class Frozen(BaseModel):
    # Validators are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(frozen=True, defer_build=True, validate_by_name=True, serialize_by_alias=True)


def fingerprint(*values: object) -> str:
    """A short hash that changes whenever any of the values does."""
    return hashlib.sha256(to_json(values, bytes_mode="base64")).hexdigest()[:16]
