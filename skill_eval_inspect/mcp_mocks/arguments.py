"""Looks up a call's arguments by dotted path, and compares them with a mock's `expect`."""

import json
import re

from pydantic import JsonValue

from skill_eval_inspect.mcp_mocks.servers import Arguments
from skill_eval_inspect.reading import patterns
from skill_eval_inspect.text.shortening import shorten

_TYPES = {"string": (str,), "number": (int, float), "boolean": (bool,), "array": (list,), "object": (dict,)}
_REGEX = re.compile(r"/(.+)/([is]*)", re.DOTALL)


def value_at(path: str, arguments: Arguments) -> JsonValue:
    """The value at a path such as `labels.0`, or None if the call has none there."""
    value: JsonValue = arguments
    for key in path.split("."):
        if isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}
        value = value.get(key) if isinstance(value, dict) else None
    return value


def as_text(value: JsonValue) -> str:
    """Text as it is, and any other value as compact JSON."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def pattern_of(expected: JsonValue) -> str | None:
    """The Python pattern for an expectation written as `/regex/flags`."""
    if not isinstance(expected, str) or not (written := _REGEX.fullmatch(expected)):
        return None
    return f"(?{written[2]}){written[1]}" if written[2] else written[1]


def first_violation(expect: Arguments, arguments: Arguments) -> str | None:
    """Says which argument is not what `expect` asks for, if any."""
    for path, expected in expect.items():
        value = value_at(path, arguments)
        if requirement := _unmet(expected, value):
            found = "is missing" if value is None else f"is {shorten(json.dumps(value, ensure_ascii=False), 200)}"
            return f"{path} must {requirement}, and {found}"
    return None


def _unmet(expected: JsonValue, value: JsonValue) -> str | None:
    if isinstance(expected, str) and expected in _TYPES:
        return None if type(value) in _TYPES[expected] else f"be of type {expected}"
    if pattern := pattern_of(expected):
        try:
            return None if value is not None and patterns.find(pattern, as_text(value)) else f"match {expected}"
        except TimeoutError:
            return f"match {expected} ({patterns.TOO_SLOW})"
    # Literals are compared as text, as Claude Code does: 5 meets "5".
    allowed = [as_text(literal) for literal in (expected if isinstance(expected, list) else [expected])]
    return None if as_text(value) in allowed else f"be {' or '.join(allowed)}"
