"""A command's progress on standard error: a live bar on a terminal, plain lines anywhere else."""

import os
import sys
from collections.abc import Sequence
from typing import Self

from rich import progress
from rich.prompt import Confirm

from skill_eval_inspect.errors import PrerequisiteError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.reports.console import console_for, one_line, plain
from skill_eval_inspect.reports.wording import dollars
from skill_eval_inspect.text.counting import counted

_PROBLEMS_SHOWN = 10
_PLAIN_LINES = 60


class Progress(Observer):
    def __init__(self) -> None:
        self._console = console_for(sys.stderr)
        self._bar: progress.Progress | None = None
        self._done = self._total = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def say(self, message: str) -> None:
        self._console.print(plain(message), soft_wrap=True)

    def warn(self, message: str) -> None:
        self._console.print(plain("warning: ", "yellow") + plain(message), soft_wrap=True)

    def problems(self, problems: Sequence[Problem]) -> None:
        for problem in problems[:_PROBLEMS_SHOWN]:
            level = plain(f"{problem.level}: ", "red" if problem.level == "error" else "yellow")
            self._console.print(level + plain(problem.message), soft_wrap=True)
        if (more := len(problems) - _PROBLEMS_SHOWN) > 0:
            self.say(f"`skill-eval lint` lists {counted(more, 'more problem')}.")

    def agrees_to_build(self, request: str) -> bool:
        if not (sys.stdin.isatty() and self._console.is_terminal):
            return False
        self.say(request)
        if not Confirm.ask("Build it?", default=False, console=self._console):
            raise PrerequisiteError("The image was not built, so nothing was run.")
        return True

    def started(self, total: int) -> None:
        self.__exit__()
        self._done, self._total = 0, total
        if self._console.is_interactive and not os.environ.get("CI"):
            self._bar = progress.Progress(
                progress.SpinnerColumn(),
                progress.BarColumn(24),
                progress.MofNCompleteColumn(),
                progress.TimeElapsedColumn(),
                progress.TextColumn("{task.description}", style="dim", markup=False),
                console=self._console,
                transient=True,
                refresh_per_second=4,
            )
            self._bar.add_task("", total=total)
            self._bar.start()

    def finished(self, label: str, outcome: str, spent: float) -> None:
        self._done += 1
        if self._bar:
            cost = f"{dollars(spent)}  " if spent > 0 else ""
            latest = cost + plain(one_line(f"{label}: {outcome}", 70)).plain
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=latest)
        elif self._done % (self._total // _PLAIN_LINES + 1) == 0 or self._done == self._total:
            self.say(f"[{self._done}/{self._total}] {label}: {outcome}")
