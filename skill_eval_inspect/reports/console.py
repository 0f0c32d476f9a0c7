"""Prints to the terminal, with markup and control sequences in other people's text turned off."""

import os
from typing import IO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from skill_eval_inspect.text.quoting import printable
from skill_eval_inspect.text.shortening import shorten


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that leaves early, as `head` does, must not end a run or change its exit code."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console_for(stream: IO[str]) -> Console:
    return _Console(file=stream, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 120)


def plain(text: str, style: str = "") -> Text:
    return Text("\n".join(map(printable, text.split("\n"))), style)


def one_line(text: str, width: int) -> str:
    return shorten(" ".join(text.split()), width)


def table(first: str, *others: str) -> Table:
    """The first column is words and the others are figures."""
    made = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, header_style="dim")
    made.add_column(plain(first))
    for heading in others:
        made.add_column(plain(heading), justify="right")
    return made
