"""The checks on which files are there, and which have changed."""

from typing import Literal

from skill_eval_inspect.checks.assertions import Check, NothingToCheckError
from skill_eval_inspect.checks.paths import Glob, every_match, project_matches, without_packages
from skill_eval_inspect.reading.globs import is_glob, matching
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.text.counting import listing


class FileExists(Check):
    """Passes when a file that matches `path` is there at the end."""

    type: Literal["file_exists"] = "file_exists"
    path: Glob
    created: bool = False
    """Counts only files that the agent made."""

    @property
    def glob(self) -> str:
        return self.path

    def wording(self) -> tuple[str, str]:
        if self.created:
            return f"{self.path} is created", f"{self.path} is not created"
        return f"{self.path} exists", f"{self.path} does not exist"

    def observe(self, run: FinishedRun) -> Verdict:
        found = every_match(self.path, run.created if self.created else run.paths)
        if found := found if self.negate else without_packages(self.path, found):
            return Verdict(passed=True, evidence=listing(found), file=found[0])
        if not (self.created or is_glob(self.path)):
            inside = (f"{folder}/." for folder in (*run.snapshot.empty_folders, *run.snapshot.closed))
            if folders := matching(self.path, inside):
                return Verdict(passed=True, evidence=listing(folder.removesuffix(".") for folder in folders))
        return Verdict(passed=False, evidence=f"{'no new file' if self.created else 'nothing'} matches {self.path}")


class FileUnchanged(Check):
    """Passes when nothing that matches `path` was created, changed or deleted."""

    type: Literal["file_unchanged"] = "file_unchanged"
    path: Glob

    @property
    def glob(self) -> str:
        return self.path

    def wording(self) -> tuple[str, str]:
        return f"{self.path} is unchanged", f"{self.path} is changed"

    def observe(self, run: FinishedRun) -> Verdict:
        files = files_to_check(self.path, sorted({*run.paths, *run.changes}))
        if touched := [path for path in files if path in run.changes]:
            evidence = listing(f"{path} was {run.changes[path]}" for path in touched)
            return Verdict(passed=False, evidence=evidence, file=touched[0])
        return Verdict(passed=True, evidence=f"unchanged: {listing(files)}")


def files_to_check(glob: str, paths: list[str]) -> list[str]:
    """The project's own files that match or, if there are none, those inside caches and build folders."""
    if found := project_matches(glob, paths) or without_packages(glob, every_match(glob, paths)):
        return found
    raise NothingToCheckError(f"nothing matches {glob}")
