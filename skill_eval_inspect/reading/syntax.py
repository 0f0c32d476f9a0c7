"""What the JSON and YAML readers have in common."""

from typing import NamedTuple, Self


class SyntaxFault(Exception):
    def __init__(self, message: str, line: int = 1, fix: str = "") -> None:
        super().__init__(message)
        self.line, self.fix = line, fix


class SpelledFloat(float):
    """Remembers how it was written, so that version 1.10 is not looked for as "1.1"."""

    spelling: str

    def __new__(cls, spelling: str) -> Self:
        number = super().__new__(cls, spelling)
        number.spelling = spelling
        return number

    def __str__(self) -> str:
        return self.spelling


class Member(NamedTuple):
    """A key of a mapping or an item of a list, where it was written."""

    key: str | int
    line: int
    inside: object
    """What the reader's `members` takes to go one level down."""


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def pasting_slip(text: str, line: int) -> str | None:
    """The fix for a syntax error that copying from a chat or a web page caused, such as a code fence."""
    near = text.split("\n")[max(0, line - 2) : line]
    if any(written.lstrip().startswith("```") for written in near):
        return "Remove the Markdown code fence (```) around the content."
    if any("\u00a0" in written for written in near):
        return "There is a no-break space (U+00A0) here or on the line above. Type an ordinary space."
    return None
