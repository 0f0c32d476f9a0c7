"""Reads a stored JSON file into its model."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from skill_eval_inspect.errors import InputError

M = TypeVar("M", bound=BaseModel)


def read_model(model: type[M], path: Path) -> M:
    try:
        return model.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeError, ValidationError) as error:
        first = error.errors()[0] if isinstance(error, ValidationError) else None
        reason = f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip() if first else error
        raise InputError(f"{path} cannot be read: {reason}") from error
