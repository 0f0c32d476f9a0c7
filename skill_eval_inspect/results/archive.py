"""Moves old iterations into `archived-iterations/`, and opens them again."""

import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from skill_eval_inspect.atomic import file_lock, new_folder, write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.log import log
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.results.aggregate import benchmark_of
from skill_eval_inspect.results.archive_index import write_index
from skill_eval_inspect.results.archive_notable import write_notable
from skill_eval_inspect.results.archive_packing import CHANGED_IN_PLACE, ZIP, pack, unpack
from skill_eval_inspect.results.history import (
    Summary,
    archived_folder,
    earlier_numbers,
    read_summary,
    visible_folder,
)
from skill_eval_inspect.results.iteration import InUseError, Iteration
from skill_eval_inspect.results.workspace import ARCHIVE, ResultsFolder

__all__ = ["opened", "rotate", "visible_folder"]


def rotate(workspace: ResultsFolder, keep: int, warn: Callable[[str], None] = warnings.warn) -> list[int]:
    """Archives all but the newest `keep` iterations, and returns the numbers of those that it moved.

    One that is in use, is another tool's, or cannot be packed stays where it is. So does every cell of a comparison,
    while that is the newest result.
    """
    if not _due(workspace, keep) and not any((workspace.folder / ARCHIVE).glob(f"iteration-*/{ZIP}")):
        return []
    moved = []
    with _warning_only(workspace.folder / ARCHIVE, warn), _changing_the_archive(workspace):
        for number in _due(workspace, keep):
            with _warning_only(workspace.at(number).folder, warn), suppress(InUseError):
                _move(workspace, number)
                moved.append(number)
    return moved


@contextmanager
def opened(workspace: ResultsFolder, number: int, *, write: bool = False) -> Iterator[Iteration]:
    """Yields a live iteration as it is, and an archived one unpacked into a temporary folder.

    With `write`, what the block changed is packed back, even after Ctrl-C, but not after an error.
    """
    live, archive = workspace.at(workspace.find(number)), archived_folder(workspace, number)
    if live.folder.is_dir():
        yield live
        return
    if not (archive / ZIP).is_file():
        raise InputError(f"{archive} has no {ZIP}, so its runs cannot be read. Another tool may have archived it.")
    with (
        Iteration(archive).locked() if write else nullcontext(),
        tempfile.TemporaryDirectory(prefix="skill-eval-") as temporary,
    ):
        iteration = Iteration(Path(temporary) / archive.name, archive)
        unpack(archive, iteration.folder)
        try:
            yield iteration
        except KeyboardInterrupt:
            if write:
                _pack_back(archive, iteration, workspace, number)
            raise
        if write:
            _pack_back(archive, iteration, workspace, number)


def _pack_back(archive: Path, unpacked: Iteration, workspace: ResultsFolder, number: int) -> None:
    for name in CHANGED_IN_PLACE:
        (unpacked.folder / name).unlink(missing_ok=True)
    with _changing_the_archive(workspace):
        _fill(archive, unpacked, workspace, number)


def _due(workspace: ResultsFolder, keep: int) -> list[int]:
    live = [iteration for iteration in workspace.live() if not iteration.blank]
    old = [iteration for iteration in live[: -max(keep, 1)] if iteration.ours and not iteration.folder.is_symlink()]
    if old and (newest := _comparison_of(live[-1])) is not None:
        old = [iteration for iteration in old if _comparison_of(iteration) != newest]
    return [iteration.number for iteration in old if iteration.number is not None]


def _comparison_of(iteration: Iteration) -> int | None:
    try:
        return iteration.manifest().metadata.comparison
    except InputError as error:
        log.debug("cannot tell whether the iteration is a cell of a comparison", error=str(error))
        return None


@contextmanager
def _warning_only(folder: Path, warn: Callable[[str], None]) -> Iterator[None]:
    """Turns a failure into a warning, since the command's result stands whether or not archiving works."""
    try:
        yield
    except (OSError, UnicodeError, InputError) as error:
        warn(f"Could not archive {folder}: {error}")


@contextmanager
def _changing_the_archive(workspace: ResultsFolder) -> Iterator[None]:
    """Holds the archive's lock, removes what a crashed command left, and ends by updating the index."""
    root = workspace.folder / ARCHIVE
    root.mkdir(exist_ok=True)
    with file_lock(root / ".lock", wait=True):
        _remove_drafts(root)
        yield
        _remove_drafts(root)
        write_index(root, _summaries(workspace))


def _remove_drafts(folder: Path) -> None:
    for draft in folder.glob(".draft-*"):
        if draft.is_dir():
            shutil.rmtree(draft, ignore_errors=True)
        else:
            draft.unlink()


def _move(workspace: ResultsFolder, number: int) -> None:
    """The live folder goes, in one step, only once the archive is whole. While both exist, the live one counts."""
    iteration, archive = workspace.at(number), archived_folder(workspace, number)
    with iteration.locked():
        if not archive.exists():
            with new_folder(archive) as draft:
                _fill(draft, iteration, workspace, number)
        elif _is_archive_of(archive, iteration):
            _fill(archive, iteration, workspace, number)
        else:
            raise InputError(f"{archive} holds a different iteration. Move one of the two away.")
        iteration.folder.rename(archive.with_name(f".draft-moved-{number}"))


def _is_archive_of(archive: Path, iteration: Iteration) -> bool:
    summary = read_summary(archive)
    return summary is not None and summary.timestamp in (None, iteration.manifest().metadata.timestamp)


def _fill(archive: Path, source: Iteration, workspace: ResultsFolder, number: int) -> None:
    archives = _summaries(workspace)
    _remove_drafts(archive)
    pack(source.folder, archive, [archived_folder(workspace, summary.iteration) for summary in archives])
    if (benchmark := stored_benchmark(source.folder)) is None:
        try:
            benchmark = benchmark_of(source)  # Its command was killed before it could report.
        except InputError as error:
            log.warning("archiving an iteration that cannot be read", error=str(error))
            Summary(iteration=number).write(archive)
            return
        write_atomically(archive / "benchmark.json", benchmark.model_dump_json(indent=2))
    earlier = (stored_benchmark(visible_folder(workspace, n)) for n in reversed(earlier_numbers(workspace, number)))
    others = [summary for summary in archives if summary.iteration != number]
    notable = write_notable(source.folder, archive, number, benchmark, next(filter(None, earlier), None), others)
    Summary.of(number, benchmark).model_copy(update={"notable": notable}).write(archive)


def stored_benchmark(folder: Path) -> Benchmark | None:
    try:
        return read_model(Benchmark, folder / "benchmark.json")
    except InputError as error:
        log.debug("no stored benchmark", error=str(error))
        return None


def _summaries(workspace: ResultsFolder) -> list[Summary]:
    folders = {number: archived_folder(workspace, number) for number in workspace.numbers()}
    return [read_summary(folder) or Summary(iteration=n) for n, folder in folders.items() if (folder / ZIP).is_file()]
