"""The pieces that messages about a user's files are made of."""

import difflib
from collections.abc import Iterable
from pathlib import Path


def printable(text: str) -> str:
    """Spells out control and invisible characters, with which a stranger's text could drive a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def quoted(value: object, width: int = 120) -> str:
    text = str(value)
    return f'"{printable(text if len(text) <= width else text[: width - 3] + "...")}"'


def located(path: Path, line: int | None = None) -> str:
    """`file:line`, relative to the current folder where the file lies below it."""
    here = Path.cwd()
    shown = path.relative_to(here) if path != here and path.is_relative_to(here) else path
    return printable(f"{shown}:{line}" if line else str(shown))


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    return next(iter(difflib.get_close_matches(word[:200], list(choices), 1, cutoff)), None)


def did_you_mean(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """A sentence to append, or nothing."""
    found = nearest(word, choices, cutoff)
    return f" Did you mean {quoted(found)}?" if found else ""


def listing(names: Iterable[str], most: int = 5) -> str:
    every = list(names)
    return ", ".join(every[:most]) + (f" and {len(every) - most} more" if len(every) > most else "")


def times(count: int) -> str:
    return "once" if count == 1 else f"{count} times"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def pasting_slip(text: str, line: int) -> str | None:
    """The fix for a syntax error at or just after what copying from a chat or a web page leaves behind."""
    near = text.split("\n")[max(0, line - 2) : line]
    if any(written.lstrip().startswith("```") for written in near):
        return "Remove the Markdown code fence (```) around the content."
    if any("\u00a0" in written for written in near):
        return "There is a no-break space (U+00A0) here or on the line above. Type an ordinary space."
    return None
