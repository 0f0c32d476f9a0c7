"""Finds the iteration that a path on the command line stands for."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.atomic import file_lock
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading.walking import real
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.triggers import TriggerResult, TuneResult
from skill_eval_inspect.results import archive
from skill_eval_inspect.results.iteration import MANIFEST, Iteration
from skill_eval_inspect.results.skill_creator import is_skill_creator
from skill_eval_inspect.results.workspace import ARCHIVE, ResultsFolder
from skill_eval_inspect.selection.discovery import skill_folders, workspace_of
from skill_eval_inspect.suite.loading import load_config

COMPARISON = "comparison.json"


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

    def current(self, number: int | None = None) -> "Location":
        """Where this iteration, or another of its workspace, is now. It may have been archived since it was found."""
        number = Iteration(self.folder).number if number is None else number
        if self.workspace is None or number is None:
            return self
        return Location(archive.visible_folder(self.workspace, self.workspace.find(number)), self.workspace)

    @contextmanager
    def held(self) -> Iterator[Path]:
        """Yields the folder of its reports, and keeps it from being archived or held by anyone else meanwhile."""
        lock = self.workspace.folder / ARCHIVE / ".lock" if self.workspace else self.folder / ".feedback.lock"
        lock.parent.mkdir(exist_ok=True)
        with file_lock(lock, wait=True):
            yield self.current().folder


def locate(path: Path, workspace: Path | None, number: int | None, *, probes: bool = False) -> Location:
    """A skill or a workspace stands for its iteration of that `number`, or its newest.

    With `probes`, the folder of a `trigger` or `tune` will do, and the newest of those stands in for no iteration.
    """
    if not path.exists():
        raise InputError(f"{path} does not exist. Give a skill, an iteration folder, or a folder of Inspect logs.")
    folder = path.resolve().parent if path.is_file() and path.suffix != ".md" else path.resolve()
    if folder.name == "logs" and Iteration(folder.parent).ours:
        folder = folder.parent
    if not probes and read_probe_result(folder):
        raise InputError(f"{path} holds probes, not runs. Open its report.html, or give it to `skill-eval view`.")
    if (folder / COMPARISON).is_file() and not _holds_runs(folder):
        cells = ", ".join(str(cell.iteration) for cell in read_model(Comparison, folder / COMPARISON).cells)
        raise InputError(f"{path} is a comparison of iterations {cells}. Give the skill, and --iter with one of those.")
    own = Iteration(folder).number
    if number not in (None, own) and (own is not None or _holds_runs(folder)):
        raise InputError(f"{path} is not iteration {number}. Drop --iter, or give the skill's folder.")
    if own is not None:
        return Location(folder, ResultsFolder(folder.parents[folder.parent.name == ARCHIVE]))
    if _holds_runs(folder):
        return Location(folder)
    is_workspace = ResultsFolder(folder).numbers() or _probe_folders(folder)
    found = ResultsFolder(folder if is_workspace else load_config(path, workspace=workspace).workspace)
    if (
        workspace
        and not found.numbers()
        and (among_others := ResultsFolder(workspace.resolve() / real(path).name)).numbers()
    ):
        found = among_others
    if probes and number is None and not found.numbers() and (probed := _probe_folders(found.folder)):
        return Location(max(probed, key=lambda folder: folder.stat().st_mtime))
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


def read_probe_result(folder: Path) -> TriggerResult | TuneResult | None:
    """None unless this is the folder of a `trigger` or `tune`."""
    if folder not in _probe_folders(folder.parent):
        return None
    if (folder / "tune.json").is_file():
        return read_model(TuneResult, folder / "tune.json")
    return read_model(TriggerResult, folder / "trigger.json")


def _probe_folders(workspace: Path) -> list[Path]:
    return [file.parent for kind in ("trigger", "tune") for file in workspace.glob(f"{kind}-*/{kind}.json")]


def _holds_runs(folder: Path) -> bool:
    if (folder / "SKILL.md").exists() or ResultsFolder(folder).numbers():
        return False
    return any(any(folder.glob(mark)) for mark in (MANIFEST, "*.eval", "logs/*.eval")) or is_skill_creator(folder)
