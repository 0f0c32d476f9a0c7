"""Builds the pages in which a model is shown one run: its steps, its files and their pictures."""

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from inspect_ai.model import get_model_info

from skill_eval_inspect.grading.file_evidence import FileEvidence
from skill_eval_inspect.grading.pages import Block, Page
from skill_eval_inspect.grading.step_evidence import StepEvidence
from skill_eval_inspect.records.snapshot import FinishedRun, in_dependency_folder

FILE_CHARACTERS = 150_000
"""The most that files take of the first page. The grader is shown more when a verdict depends on it."""

_CHARACTERS_PER_TOKEN = 3
_UNKNOWN_CONTEXT_TOKENS = 128_000
_LISTED = 300
_FILE_NAME = re.compile(r"(?<![\w/:.-])(?:/workspace/|\./)?((?:[\w.-]+/)*[\w-]{2,}\.[a-z]{2,5})(?![\w/(])")


def room_in(model: str) -> int:
    """How many characters of a record the model's context is expected to hold."""
    info = get_model_info(model)
    return ((info and info.input_tokens) or _UNKNOWN_CONTEXT_TOKENS) * _CHARACTERS_PER_TOKEN


class Evidence:
    """One reading of one run. It reads files and may start processes, so use it from a thread."""

    def __init__(self, run: FinishedRun, claims: Sequence[str] = (), *, room: int, shows_files: bool = True) -> None:
        """`claims` decide which files come first. `room` is the most characters on a page, markup included."""
        self._run = run
        self._room = room
        self.steps = StepEvidence(run.snapshot)
        self.files = FileEvidence(run, claims) if shows_files else None

    @property
    def unseen(self) -> list[str]:
        """The steps and the agent's files that have not been shown in full, each with the reason."""
        steps = [f"{steps} (cut to fit)" for steps in step_ranges(self.steps.unseen)]
        return steps + self._unseen_files(self.files.work if self.files else ())

    def first_page(self) -> Page:
        summary = self._summary()
        room = self._room - summary.size - (self._list_size if self.files else 0)
        steps = Page(self.steps.first_page(room * 9 // 10 if self.files else room))
        files = self.files.first_page(min(room - steps.size, FILE_CHARACTERS)) if self.files else Page()
        return Page([*steps.blocks, *summary.blocks, *self._withheld(), *files.blocks], files.images)

    def next_page(self, steps: Collection[int], files: Collection[str]) -> Page | None:
        """More of these steps and files, after an outline of the run. None if there is no more of them to show."""
        summary, outline = self._summary(), Page(self.steps.outline(self._room // 4))
        room = self._room - summary.size - self._list_size - outline.size
        more_steps = Page(self.steps.more(steps, room))
        more_files = self.files.more(files, room - more_steps.size) if self.files else Page()
        if not (more_steps.blocks or more_files.blocks or more_files.images):
            return None
        blocks = [*outline.blocks, *summary.blocks, *self._withheld(), *more_steps.blocks, *more_files.blocks]
        return Page(blocks, more_files.images)

    @property
    def _list_size(self) -> int:
        return self._room // 30

    def _summary(self) -> Page:
        """What changed in the workspace, and the state of its repositories."""
        if self.files is None:
            return Page()
        run, snapshot = self._run, self._run.snapshot
        names = {path.rpartition("/")[2] for path in [*run.paths, *run.changes]}
        mentioned = dict.fromkeys(_FILE_NAME.findall(run.answer))
        changes = [f"{how}: {path}" for path, how in run.changes.items() if not in_dependency_folder(path)]
        lists = {
            "files that the agent created, changed or deleted": changes or ["(none)"],
            "names in the answer that are not files in the workspace": [
                name for name in mentioned if name.rpartition("/")[2] not in names
            ],
            "empty folders": list(snapshot.empty_folders),
            "dependency folders, not looked into": list(snapshot.closed),
        }
        blocks = [self._list(heading, lines) for heading, lines in lists.items() if lines]
        for repository in snapshot.repositories:
            state = (
                f"branch: {repository.branch}\nstatus:\n{repository.status or '(clean)'}\n"
                f"new commits:\n{repository.new_commits or '(none)'}"
            )
            blocks.append(Block(f"git repository at {repository.path}", state))
        return Page(blocks)

    def _withheld(self) -> list[Block]:
        lines = [f"{steps} (cut to fit)" for steps in step_ranges(self.steps.unseen)]
        lines += self._unseen_files(self.files.paths if self.files else ())
        return [self._list("steps and files that you have not been shown in full", lines)] if lines else []

    def _unseen_files(self, paths: Iterable[str]) -> list[str]:
        return [f"{path} ({why})" for path in paths if self.files and (why := self.files.why_unseen(path))]

    def _list(self, heading: str, lines: list[str]) -> Block:
        room = self._list_size - Block(heading, f"\nand {len(lines):,} more").size
        shown = [line for line in lines[:_LISTED] if (room := room - len(line) - 1) >= 0]
        if len(shown) < len(lines):
            shown.append(f"and {len(lines) - len(shown):,} more")
        return Block(heading, "\n".join(shown))


def step_ranges(numbers: Iterable[int]) -> list[str]:
    """Such as "step 3" and "steps 7 to 9"."""
    ranges = []
    for _, consecutive in groupby(enumerate(sorted(numbers)), lambda item: item[1] - item[0]):
        first, *rest = (number for _, number in consecutive)
        ranges.append(f"steps {first} to {rest[-1]}" if rest else f"step {first}")
    return ranges
