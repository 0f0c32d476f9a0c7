"""Finds a skill's own Markdown in other text, by content, whichever command or tool put it there."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from skill_eval_inspect.records.steps import Passage

LINES = 3
"""The fewest consecutive lines that make a passage, not counting blank ones. A shorter file must appear whole."""
EXAMPLE_LINES = 12
"""Up to this many lines from inside one code block are no passage: a skill often shows what its script prints."""

_BLANK = re.compile(r"\s*\d*\s*|.*[-:|\u2192]\s*")
"""A blank line, perhaps with a line number or a file name in front."""
_LISTING_PREFIX = re.compile(r"(?:\S*[/.]\S*[:-])?[\s\d]*+[-:|+<>\u2192\u2502]?\s*")
"""What tools put before a file's line: its path, its number, or the mark of a diff."""
_ENDING = 6
"""Lines are looked up by this many last characters, because tools put line numbers and file names in front."""


@dataclass(frozen=True)
class _Line:
    text: str
    number: int
    is_example: bool
    """It stands inside a fenced code block."""


class PassageFinder:
    def __init__(self, texts: Mapping[str, Sequence[str]], *, shortest_file: int = 2) -> None:
        """`texts` has each version of each file, by its name. A file of under `shortest_file` lines is never found."""
        self._by_ending: dict[str, list[tuple[str, list[_Line], int]]] = defaultdict(list)
        for file, versions in sorted(texts.items(), key=lambda item: (len(item[0]), item[0])):
            for lines in map(_lines_of, sorted(set(versions))):
                for index, line in enumerate(lines if len(lines) >= shortest_file else ()):
                    if len(line.text) >= _ENDING:
                        self._by_ending[line.text[-_ENDING:]].append((file, lines, index))

    def find(self, text: str) -> tuple[Passage, ...]:
        """The passages in the text, in order. Where files share lines, the longest match names the file, or
        else the shortest name.
        """
        if not self._by_ending:
            return ()
        rows = text.split("\n")
        starts = [0, *accumulate(len(row) + 1 for row in rows)]
        passages: list[Passage] = []
        row = floor = 0
        while row < len(rows):
            matches = self._matches(rows, row, floor)
            if (longest := max(matches, key=lambda match: len(match[1]), default=None)) is None:
                row += 1
                continue
            file, matched = longest
            (first_row, first), (last_row, last) = matched[0], matched[-1]
            start = starts[first_row] + rows[first_row].rindex(first.text)
            end = starts[last_row] + rows[last_row].rindex(last.text) + len(last.text)
            passages.append(Passage(start, end, file))
            row = floor = last_row + 1
        return tuple(passages)

    def _matches(self, rows: list[str], row: int, floor: int) -> Iterator[tuple[str, list[tuple[int, _Line]]]]:
        """Each run of a file's lines that takes in this row and starts at `floor` or later."""
        here = rows[row].rstrip()
        for file, lines, index in self._by_ending.get(here[-_ENDING:], ()):
            if not here.endswith(lines[index].text):
                continue
            before = list(_follow(rows, row, lines, index, range(row - 1, floor - 1, -1)))
            after = _follow(rows, row, lines, index, range(row + 1, len(rows)))
            matched = [*reversed(before), (row, lines[index]), *after]
            only_example = len(matched) <= EXAMPLE_LINES and all(line.is_example for _, line in matched)
            if len(matched) >= min(LINES, len(lines)) and not only_example:
                yield file, matched


def _follow(rows: list[str], row: int, lines: list[_Line], index: int, allowed: range) -> Iterator[tuple[int, _Line]]:
    """Walks from a matched row in the direction of `allowed`, for as long as the file's next line is there."""
    step = allowed.step
    while 0 <= index + step < len(lines):
        line = lines[index + step]
        # The blank lines before it may have been kept or dropped.
        places, past_blanks = [row + step], row + line.number - lines[index].number
        if past_blanks in allowed and all(_BLANK.fullmatch(rows[r]) for r in range(row + step, past_blanks, step)):
            places.append(past_blanks)
        is_last = index + step == len(lines) - 1
        found = (
            place
            for place in places
            if place in allowed
            # A file with no final line break runs into whatever is printed next.
            if _is_listed(line.text, rows[place]) or (is_last and rows[place].lstrip().startswith(line.text))
        )
        if (place := next(found, None)) is None:
            return
        row, index = place, index + step
        yield row, line


def _is_listed(line: str, row: str) -> bool:
    """Whether the row is this line as a tool lists it. A script's "not ok 2" in front of it is the script's result."""
    row = row.rstrip()
    return row.endswith(line) and _LISTING_PREFIX.fullmatch(row[: -len(line)]) is not None


def _lines_of(markdown: str) -> list[_Line]:
    """The lines that are not blank."""
    lines, fence = [], ""
    for number, text in enumerate(row.strip() for row in markdown.removeprefix("\ufeff").split("\n")):
        closes = bool(fence) and text.startswith(fence) and not text.strip(fence[0])
        if text:
            lines.append(_Line(text, number, is_example=bool(fence) and not closes))
        if closes:
            fence = ""
        elif not fence and text.startswith(("```", "~~~")):
            fence = text[: len(text) - len(text.lstrip(text[0]))]
    return lines
