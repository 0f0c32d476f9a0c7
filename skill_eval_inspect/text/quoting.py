"""Puts a user's text and paths into a message safely."""

from pathlib import Path

from skill_eval_inspect.text.shortening import shorten


def printable(text: str) -> str:
    """Spells out control and invisible characters, with which a stranger's text could drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def quoted(value: object, width: int = 120) -> str:
    return f'"{printable(shorten(str(value), width))}"'


def located(path: Path, line: int | None = None) -> str:
    """`file:line`, relative to the current folder where the file lies below it."""
    here = Path.cwd()
    shown = path.relative_to(here) if path != here and path.is_relative_to(here) else path
    return printable(f"{shown}:{line}" if line else str(shown))
