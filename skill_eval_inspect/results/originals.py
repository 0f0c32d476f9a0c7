"""Keeps a copy of another tool's file before one of ours, with the same name, replaces it."""

from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically

JSON_MARK = '"schema_version"'
MARKDOWN_MARK = "<!-- skill-eval -->"
"""These two tell our files from another tool's."""


def has_mark(path: Path, mark: str) -> bool:
    return path.is_file() and mark.encode() in path.read_bytes()


def keep_original(path: Path, mark: str | None = None) -> None:
    """Copies the file to `<name>.original.<suffix>`, unless it has our `mark` or that copy exists."""
    if not path.is_file() or (mark and has_mark(path, mark)):
        return
    content = path.read_bytes()
    if all(copy.read_bytes() != content for copy in originals(path)):
        write_atomically(next(copy for copy in _names(path) if not copy.exists()), content)


def originals(path: Path) -> list[Path]:
    """The copies that were kept of the file, oldest first."""
    return list(takewhile(Path.is_file, _names(path)))


def _names(path: Path) -> Iterator[Path]:
    yield path.with_suffix(f".original{path.suffix}")
    for number in count(2):
        yield path.with_suffix(f".original-{number}{path.suffix}")
