"""Finds the iteration that a path on the command line stands for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.results import archive
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ARCHIVE, ResultsFolder
from skill_eval_inspect.selection.discovery import skill_folders, workspace_of
from skill_eval_inspect.suite.loading import load_config


@dataclass(frozen=True)
class Location:
    folder: Path
    """Where its reports are, live or archived."""
    workspace: ResultsFolder | None = None

    @contextmanager
    def opened(self, *, write: bool = False) -> Iterator[Iteration]:
        iteration = Iteration(self.folder)
        if self.workspace and iteration.number is not None:
            with archive.opened(self.workspace, iteration.number, write=write) as unpacked:
                yield unpacked
        else:
            yield iteration


def locate(path: Path, workspace: Path | None, number: int | None) -> Location:
    """A skill or a workspace stands for its iteration of that `number`, or its newest."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a skill, an iteration folder, or a folder of Inspect logs.")
    folder = path.resolve().parent if path.is_file() and path.suffix != ".md" else path.resolve()
    if folder.name == "logs" and Iteration(folder.parent).ours:
        folder = folder.parent
    own = Iteration(folder).number
    if number not in (None, own) and (own is not None or _holds_runs(folder)):
        raise InputError(f"{path} is not iteration {number}. Drop --iter, or give the skill's folder.")
    if own is not None:
        return Location(folder, ResultsFolder(folder.parents[folder.parent.name == ARCHIVE]))
    if _holds_runs(folder):
        return Location(folder)
    found = ResultsFolder(
        folder if ResultsFolder(folder).numbers() else load_config(path, workspace=workspace).workspace
    )
    if (
        workspace
        and not found.numbers()
        and (among_others := ResultsFolder(workspace.resolve() / real(path).name)).numbers()
    ):
        found = among_others
    return Location(archive.visible_folder(found, found.find(number)), found)


def locate_all(paths: Sequence[Path], workspace: Path | None, number: int | None) -> list[Location]:
    """Of a parent folder's skills, those that have no iteration are passed over."""
    folders = skill_folders(paths)
    places = {folder: workspace_of(folder, folders, workspace) for folder in folders}
    ran = [
        f
        for f in folders
        if f in paths or len(folders) == 1 or ResultsFolder(load_config(f, workspace=places[f]).workspace).numbers()
    ]
    return [locate(folder, places[folder], number) for folder in ran or folders]


def _holds_runs(folder: Path) -> bool:
    marks = ("iteration.json", "*.eval", "logs/*.eval", "*/with_skill", "*/new_skill")
    return not (folder / "SKILL.md").exists() and any(any(folder.glob(mark)) for mark in marks)
