"""What each format's reader yields."""

from typing import NamedTuple


class Line(NamedTuple):
    described: str
    """The words with their place and formatting, for the grader and for reports."""
    plain: str | None = None
    """The words alone, for checks. None if the line only describes the document."""


def features(**values: object) -> str:
    """Lists what is set, such as "bold, font size 12" for `bold=True, italic=None, font_size=12`."""
    named = ((name.replace("_", " "), value) for name, value in values.items() if value)
    return ", ".join(name if value is True else f"{name} {_short(value)}" for name, value in named)


def marked(text: str, formatting: str) -> str:
    """The text with its formatting behind it, in braces."""
    return f"{text} {{{formatting}}}" if formatting and text.strip() else text


def _short(value: object) -> str:
    return f"{round(value, 2):g}" if isinstance(value, float) else str(value)
