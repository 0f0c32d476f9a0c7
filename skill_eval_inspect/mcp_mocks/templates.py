"""Fills in `{{input.FIELD}}` and `{{file:PATH}}` in a mock's body."""

import posixpath
import re
from collections.abc import Mapping

from skill_eval_inspect.mcp_mocks.arguments import as_text, value_at
from skill_eval_inspect.mcp_mocks.servers import Arguments

_PLACEHOLDER = re.compile(r"\{\{\s*(?:input\.(?P<field>[^{}\s]+)|file:(?P<file>(?:[^{}]|\{input\.[^{}]+\})+))\s*\}\}")
_FIELD_IN_PATH = re.compile(r"\{input\.([^{}]+)\}")


def file_globs(body: str) -> list[str]:
    """The paths of the body's `{{file:...}}` placeholders, with `*` for each part that a call supplies."""
    return [_FIELD_IN_PATH.sub("*", _path(found)) for found in _PLACEHOLDER.finditer(body) if found["file"]]


def fill(body: str, arguments: Arguments, files: Mapping[str, str]) -> str:
    """Raises FileNotFoundError when the call names a file that is not among `files`. Inserted text is not filled."""

    def field(path: str) -> str:
        value = value_at(path, arguments)
        return "" if value is None else as_text(value)

    def replacement(found: re.Match[str]) -> str:
        if found["field"]:
            return field(found["field"])
        path = _FIELD_IN_PATH.sub(lambda part: field(part[1]), _path(found))
        if path not in files:
            raise FileNotFoundError(f"{path}: no such fixture")
        return files[path]

    return _PLACEHOLDER.sub(replacement, body)


def _path(found: re.Match[str]) -> str:
    return posixpath.normpath(found["file"].strip())
