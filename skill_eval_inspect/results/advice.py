"""The commands that reports and findings suggest, written so that they work when pasted."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ARCHIVE
from skill_eval_inspect.suite.layout import EVALS
from skill_eval_inspect.text.quoting import located


@dataclass(frozen=True)
class Advice:
    """Names a result by its workspace and number, which stay right after it is archived."""

    workspace: Path
    """The folder of the result itself, if it is in no workspace."""
    number: int | None
    skill_path: str | None = None
    """Where the skill was when it was run."""
    relative: bool = False
    """Shortens paths below the current folder. For the terminal only: a page is read from anywhere."""

    @classmethod
    def for_iteration(cls, folder: Path, skill_path: str | None = None, *, relative: bool = False) -> Self:
        """`folder` is where the iteration's reports are, live or archived."""
        number = Iteration(folder := folder.resolve()).number
        workspace = folder if number is None else folder.parents[folder.parent.name == ARCHIVE]
        return cls(workspace, number, skill_path, relative)

    @classmethod
    def for_probes(cls, folder: Path, skill_path: str | None, *, relative: bool = False) -> Self:
        """`folder` is that of a `trigger` or `tune`, such as `tune-2`."""
        number = (folder := folder.resolve()).name.rpartition("-")[2]
        return cls(folder.parent, int(number) if number.isdecimal() else None, skill_path, relative)

    def reading(self, verb: str, *flags: str) -> str:
        """A command that needs only the stored results: `report`, `show` or `view`."""
        return self._command(verb, self._path(self._enclosing_skill or self.workspace), *flags)

    def on_skill(self, verb: str, *flags: str) -> str | None:
        """A command that needs the skill too: `grade` or `tune`. None if the skill's folder is not known."""
        if self.number is None or (skill := self._skill) is None:
            return None
        elsewhere = () if self._enclosing_skill else ("--workspace", self._path(self.workspace))
        return self._command(verb, self._path(skill), *elsewhere, *flags)

    def starting(self, verb: str) -> str | None:
        """A command on the skill that reads no stored result, such as `audit`."""
        return shlex.join(["skill-eval", verb, self._path(skill)]) if (skill := self._skill) else None

    @property
    def _skill(self) -> Path | None:
        if self._enclosing_skill or not self.skill_path:
            return self._enclosing_skill
        # A relative path is from the folder where the skill was run, which need not be this one.
        skill = Path(self.skill_path)
        return skill.resolve() if (skill / "SKILL.md").is_file() else skill

    @property
    def _enclosing_skill(self) -> Path | None:
        """The skill, if the workspace is at its default place inside it."""
        skill = self.workspace.parent.parent
        return skill if self.workspace == skill / EVALS / "workspace" and (skill / "SKILL.md").is_file() else None

    def _path(self, path: Path) -> str:
        shown = located(path) if self.relative else str(path)
        return f"./{shown}" if shown.startswith("-") else shown

    def _command(self, *words: str) -> str:
        return shlex.join(["skill-eval", *words, *(() if self.number is None else ("--iter", str(self.number)))])
