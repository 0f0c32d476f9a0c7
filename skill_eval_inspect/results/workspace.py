"""The folder that holds a skill's iterations."""

import re
import shutil
import uuid
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.results.iteration import Iteration

ARCHIVE = "archived-iterations"


@dataclass(frozen=True)
class ResultsFolder:
    folder: Path

    def live(self) -> list[Iteration]:
        """The iterations that are not archived, oldest first, whichever tool wrote them."""
        return [self.at(number) for number in _numbers(self.folder)]

    def numbers(self) -> list[int]:
        """The number of every iteration, live or archived."""
        return sorted({*_numbers(self.folder), *_numbers(self.folder / ARCHIVE)})

    def at(self, number: int) -> Iteration:
        return Iteration(self.folder / f"iteration-{number}")

    def find(self, number: int | None) -> int:
        """Checks the number of an existing iteration. None stands for the newest that is not blank."""
        numbers = [other for other in self.numbers() if not self.at(other).blank]
        if not numbers:
            raise InputError(f"{self.folder} holds no iteration yet. Run `skill-eval iterate` first.")
        if number is not None and number not in numbers:
            raise InputError(f"{self.folder} has no iteration {number}. It has {', '.join(map(str, numbers))}.")
        return numbers[-1] if number is None else number

    def to_resume(self, number: int | None) -> Iteration:
        """The iteration of that number, or the newest. It is blank if its command was killed before it began."""
        numbers = self.numbers()
        if not numbers:
            return self.create(number)
        number = numbers[-1] if number is None else number
        return self.at(number if self.at(number).blank else self.find(number))

    def create(self, number: int | None = None) -> Iteration:
        """Claims a number by making its folder, so that two commands at once never share one."""
        if number in self.numbers():
            raise InputError(f"Iteration {number} exists in {self.folder}. Finish it with --resume, or drop --iter.")
        self.folder.mkdir(parents=True, exist_ok=True)
        iteration = self.at(max(self.numbers(), default=0) + 1 if number is None else number)
        try:
            iteration.folder.mkdir()
        except FileExistsError:
            return self.create(number)
        self._link_latest()
        return iteration

    def discard(self, iteration: Iteration) -> None:
        """Removes an iteration in which nothing was run. It is renamed first, so that a kill leaves no half of it."""
        shutil.rmtree(iteration.folder.rename(self._draft()))
        self._link_latest()

    def _link_latest(self) -> None:
        latest, draft = self.folder / "iteration-latest", self._draft()
        if not self.live():
            latest.unlink(missing_ok=True)
        elif latest.is_symlink() or not latest.exists():
            draft.symlink_to(self.live()[-1].folder.name)
            draft.replace(latest)

    def _draft(self) -> Path:
        return self.folder / f".draft-{uuid.uuid4().hex[:12]}"


def _numbers(folder: Path) -> list[int]:
    matches = (re.fullmatch(r"iteration-(0|[1-9]\d*)", path.name) for path in folder.glob("iteration-*"))
    return sorted(int(match[1]) for match in matches if match)
