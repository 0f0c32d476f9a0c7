"""The log of a command: JSON lines in the iteration's folder, and plain lines on standard error under `--debug`."""

import json
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import structlog
from structlog.typing import EventDict, FilteringBoundLogger, WrappedLogger

EVENTS = "events.jsonl"

_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)
_SHORTEST_SECRET = 8
_file: ContextVar[Path | None] = ContextVar("log file", default=None)
_shown: ContextVar[bool] = ContextVar("log shown", default=False)


@contextmanager
def logging_to(folder: Path | None, **context: object) -> Iterator[None]:
    """Events in the block carry `context`, and are added to the log in `folder`."""
    token = _file.set(folder / EVENTS if folder else _file.get())
    try:
        with structlog.contextvars.bound_contextvars(**context):
            yield
    finally:
        _file.reset(token)


@contextmanager
def showing_log(shown: bool) -> Iterator[None]:
    token = _shown.set(shown)
    try:
        yield
    finally:
        _shown.reset(token)


def without_secrets(text: str) -> str:
    """Hides the value of each environment variable that is named like a key. Providers quote keys in their errors."""
    for name in filter(_SECRET_NAME.search, os.environ):
        if len(value := os.environ[name]) >= _SHORTEST_SECRET:
            text = text.replace(value, f"[{name}]")
    return text


def _write(_: WrappedLogger, __: str, event: EventDict) -> EventDict:
    line = without_secrets(json.dumps(event, default=str))
    if file := _file.get():
        # A log that cannot be written must not fail the work. A workspace may be a stranger's, so no link is followed.
        with suppress(OSError), open(file, "a", opener=_open_unless_link) as events:
            events.write(line + "\n")
    if _shown.get():
        print(structlog.dev.ConsoleRenderer(colors=False)(None, "", json.loads(line)), file=sys.stderr)
    raise structlog.DropEvent


def _open_unless_link(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW, 0o644)


# A logger of our own leaves structlog's global configuration to the program that imports us.
log: FilteringBoundLogger = structlog.wrap_logger(
    structlog.ReturnLogger(),
    processors=[
        structlog.contextvars.merge_contextvars,
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper("iso"),
        structlog.processors.format_exc_info,
        _write,
    ],
    wrapper_class=structlog.make_filtering_bound_logger("debug"),
)
