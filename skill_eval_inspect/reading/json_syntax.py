"""JSON, and where in the text each of its values is."""

import json
import re
from collections.abc import Iterator
from typing import Any

from skill_eval_inspect.reading import bounds
from skill_eval_inspect.reading.syntax import Member, SpelledFloat, SyntaxFault, line_at

# Not strict: a tab or a line break typed inside a string can only mean itself.
_DECODER = json.JSONDecoder(parse_float=SpelledFloat, strict=False)
_BETWEEN = re.compile(r"[\s,:]*")
_SLIPS = {
    r"//|/\*|#": "JSON has no comments: remove it, or write the file as YAML.",
    r"['\u2018\u2019\u201c\u201d]": 'Use straight double quotes (").',
    r",?\s*[\]}]": "Remove any comma before the closing bracket, and check that the brackets pair up.",
    r"\\": "Write each backslash twice.",
    r"True|False|None": "Write true, false and null in lower case.",
    r"\Z": "The file ends too early: close its brackets.",
}


def parse(text: str) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        fixes = (fix for slip, fix in _SLIPS.items() if re.compile(slip).match(text, error.pos))
        fix = next(fixes, "Look for a missing comma, quote or bracket just before.")
        raise SyntaxFault(f"not valid JSON at column {error.colno}: {error.msg}.", error.lineno, fix) from None
    except RecursionError:
        raise SyntaxFault(f"nested more than {bounds.NESTING} levels deep. Flatten it.") from None
    except ValueError:
        raise SyntaxFault("holds a number too long to read. Put it in quotes.") from None


def spans(text: str, start: int) -> Iterator[tuple[str | int, int, int, int]]:
    """For each member of the valid JSON value at `start`: its key, its start, and its value's start and end."""
    if text[start] not in "[{":
        return
    at, index = _skip(text, start + 1), 0
    while text[at] not in "]}":
        key: str | int = index
        value = at
        if text[start] == "{":
            key, value = _DECODER.raw_decode(text, at)
            value = _skip(text, value)
        end = _DECODER.raw_decode(text, value)[1]
        yield key, at, value, end
        at, index = _skip(text, end), index + 1


def root(text: str) -> tuple[int, int]:
    start = _skip(text, 0)
    return start, line_at(text, start)


def members(text: str, node: Any) -> list[Member]:
    counted, line = node
    found = []
    for key, at, value, _ in spans(text, counted):
        line += text.count("\n", counted, at)
        counted = at
        found.append(Member(key, line, (value, line + text.count("\n", at, value))))
    return found


def _skip(text: str, at: int) -> int:
    between = _BETWEEN.match(text, at)
    return between.end() if between else at
