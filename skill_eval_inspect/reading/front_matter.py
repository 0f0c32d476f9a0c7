"""The YAML block between two `---` lines at the top of a Markdown file."""

import re
from pathlib import Path
from typing import Any

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.documents import Document, Node, syntax_of
from skill_eval_inspect.text.quoting import located

_OPENING = re.compile(r"\ufeff?\s*---[ \t]*\r?\n")
_CLOSING = re.compile(r"^---[ \t]*(?:\r?\n|\Z)", re.MULTILINE)
_ENTRY = re.compile(r"^([A-Za-z_][\w-]*)[ \t]*:[ \t]*(.*(?:\n(?![A-Za-z_][\w-]*[ \t]*:|#).*)*)", re.MULTILINE)
_TEXT_KEYS = ("name", "description")


def split(text: str, file: Path) -> tuple[str, str]:
    """The front matter and the body. Blank lines are put before the front matter, so that it keeps its line numbers."""
    if not (opening := _OPENING.match(text)):
        return "", text.removeprefix("\ufeff")
    if not (closing := _CLOSING.search(text, opening.end())):
        raise InputError(f'{located(file, 1)}: the front matter never ends. Close it with a line of "---".')
    return "\n" * opening[0].count("\n") + text[opening.end() : closing.start()], text[closing.end() :]


def strict(header: str, file: Path) -> Node:
    node = Document(file, header).parse()
    if not isinstance(node.value, dict | None):
        raise node.error(f'the front matter must be lines of "key: value", not {node.kind}.')
    return node.holding({str(key): value for key, value in (node.value or {}).items()})


def lenient(header: str, file: Path) -> dict[str, Any]:
    """Takes a value that is not valid YAML, such as one with an unquoted `: `, as the text that was typed."""
    try:
        values: dict[str, Any] = strict(header, file).value
    except InputError:
        if not _ENTRY.search(header):
            raise
        values = {}
        for entry in _ENTRY.finditer(header):
            try:
                values |= strict(entry[0], file).value
            except InputError:
                values[entry[1]] = _as_typed(entry[2])
    for entry in _ENTRY.finditer(header):
        if entry[1] in _TEXT_KEYS and isinstance(values.get(entry[1]), dict | list):
            values[entry[1]] = _as_typed(entry[2])
    return values


def line_of(key: str, header: str) -> int:
    return next((header.count("\n", 0, entry.start()) + 1 for entry in _ENTRY.finditer(header) if entry[1] == key), 1)


def with_value(text: str, key: str, spelling: str) -> str:
    """Sets one top-level key to a value that is already spelled as YAML."""
    newline = "\r\n" if "\r\n" in text else "\n"
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        mark = "\ufeff" if text.startswith("\ufeff") else ""
        return newline.join([f"{mark}---", f"{key}: {spelling}", "---", text.removeprefix(mark)])
    header = text[opening.end() : closing.start()]
    if span := _span(header, key):
        space = "" if header[span[0] - 1].isspace() else " "
        header = header[: span[0]] + space + spelling + header[span[1] :]
    else:
        header += f"{key}: {spelling}{newline}"
    return text[: opening.end()] + header + text[closing.start() :]


def _span(header: str, key: str) -> tuple[int, int] | None:
    import yaml

    entries = [entry for entry in _ENTRY.finditer(header) if entry[1] == key][-1:]
    for offset, part in [(0, header), *((entry.start(), entry[0]) for entry in entries)]:
        try:
            if span := syntax_of(".yaml").value_span(part, key):
                return offset + span[0], offset + span[1]
        except (yaml.YAMLError, RecursionError):
            continue
    return next(((entry.start(2), entry.start(2) + len(entry[2].rstrip())) for entry in entries), None)


def _as_typed(value: str) -> str:
    text = " ".join(re.sub(r"\A[|>][+-]?\s*\n", "", value).split())
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
