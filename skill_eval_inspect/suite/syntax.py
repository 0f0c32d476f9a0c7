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
