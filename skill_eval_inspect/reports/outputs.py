"""What each run left, as the page shows it."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypedDict

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.snapshot import File
from skill_eval_inspect.reports.contents import IMAGE_BYTES, PAGE_BYTES, Content, Contents
from skill_eval_inspect.reports.grid import Slot
from skill_eval_inspect.reports.text import printable
from skill_eval_inspect.results.iteration import Iteration

FILES_PER_RUN = 200
FILES_PER_PAGE = 24_000
_FAIR_SHARES = 20
"""How many times its even share of the page one run's files may take."""


class ShownFile(TypedDict, total=False):
    path: str
    change: str
    size: int
    link: str
    content: int
    diff: int


class Outputs(TypedDict, total=False):
    folder: str
    answer: int
    files: list[ShownFile]
    unlisted: int
    note: str


class _Left(NamedTuple):
    shown: ShownFile
    source: Path | None = None
    digest: str | None = None
    fixture: Path | None = None


@dataclass
class _Run:
    outputs: Outputs
    answer: str | None = None
    files: list[_Left] = field(default_factory=list)


def embed(iteration: Iteration, manifest: Manifest, slots: Sequence[Slot]) -> tuple[dict[str, Outputs], list[Content]]:
    """By run id, with the contents that they refer to. Where room runs out, it is the last `slots` that go short."""
    contents, count = Contents(), max(len(slots), 1)
    read, most = _foreign if manifest.foreign else _ours, min(FILES_PER_RUN, max(FILES_PER_PAGE // count, 5))
    runs = {slot.id: read(iteration, slot, most) for slot in slots}
    for run in runs.values():
        if run.answer:
            run.outputs["answer"] = contents.answer(run.answer, manifest.answer_name, PAGE_BYTES // 2 // count)
    for run in runs.values():
        floor = max(contents.room - PAGE_BYTES * min(_FAIR_SHARES, count // 2 or 1) // count, 0)
        for shown, source, digest, fixture in run.files:
            if fixture and (diff := contents.diff(fixture, source, contents.room - floor)) is not None:
                shown["diff"] = diff
            elif source and digest:
                shown["content"] = contents.file(source, digest, shown["path"], contents.room - floor)
        run.outputs["files"] = [left.shown for left in run.files]
    # What room is left goes to the files that ran past their run's share, and to those shown only as a diff.
    for shown, source, digest, _ in (left for run in runs.values() for left in run.files):
        if source and digest and not shown.get("content"):
            shown["content"] = contents.file(source, digest, shown["path"], contents.room)
    return {run_id: run.outputs for run_id, run in runs.items()}, contents.items


def _ours(iteration: Iteration, slot: Slot, most: int) -> _Run:
    outputs = Outputs(folder=f"{slot.id}/outputs")
    try:
        remains = iteration.remains(slot.case.slug, slot.arm, slot.epoch)
        changes = remains.changes
    except (InputError, OSError, ValueError):
        failed = slot.run and slot.run.error
        return _Run(Outputs(note="The run left nothing." if failed else "The run's snapshot cannot be read."))

    def stored(file: File | None) -> Path | None:
        # A digest names a file, and the iteration may have come from someone else.
        return remains.store.path(file.digest) if file and file.digest and file.digest.isalnum() else None

    files = []
    # Edits of the fixtures, then what is nearest the top, say most about a run that wrote too much to list.
    for path in sorted(sorted(changes, key=lambda path: (changes[path] == "created", path.count("/")))[:most]):
        file, shown = remains.snapshot.changes[path], ShownFile(path=printable(path), change=changes[path])
        if file:
            shown.update({"link": printable(file.link)} if file.link else {"size": file.size})
        fixture = None if changes[path] == "created" or (file and not file.digest) else remains.before.get(path)
        files.append(_Left(shown, stored(file), file.digest if file else None, stored(fixture)))
    outputs["unlisted"] = len(changes) - len(files)
    return _Run(outputs, remains.answer, files)


def _foreign(iteration: Iteration, slot: Slot, most: int) -> _Run:
    """skill-creator keeps no snapshot, may call the arm `new_skill`, and may have no folder for each run."""
    arm = iteration.folder / slot.case.slug / slot.arm
    arm = arm if arm.is_dir() else arm.with_name("new_skill")
    runs = sorted(arm.glob("run-*"), key=lambda run: [int(n) for n in re.findall(r"\d+", run.name)]) or [arm]
    folder = runs[min(slot.epoch, len(runs)) - 1] / "outputs"
    if not folder.is_dir() or not folder.resolve().is_relative_to(iteration.folder.resolve()):
        return _Run(Outputs(note="No outputs were kept."))
    paths, files = sorted(_files_under(folder)), []
    for path in paths[:most]:
        shown = ShownFile(path=printable(path.relative_to(folder).as_posix()), change="created")
        if path.is_symlink():
            shown["link"] = printable(str(path.readlink()))
            files.append(_Left(shown))
        else:
            shown["size"] = path.stat().st_size
            with path.open("rb") as stream:  # No more than this is ever embedded.
                files.append(_Left(shown, path, hashlib.sha256(stream.read(IMAGE_BYTES + 1)).hexdigest()))
    return _Run(
        Outputs(folder=folder.relative_to(iteration.folder).as_posix(), unlisted=len(paths[most:])), None, files
    )


def _files_under(folder: Path) -> Iterator[Path]:
    for parent, _, names in os.walk(folder):
        paths = (Path(parent, name) for name in names)
        yield from (path for path in paths if path.is_symlink() or (path.is_file() and os.access(path, os.R_OK)))
