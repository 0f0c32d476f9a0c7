"""Writes and reads what a run left: its `snapshot.json` and `outputs/`."""

import errno
import os
import shutil
from pathlib import Path

from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot, in_dependency_folder


def read_snapshot(folder: Path) -> Snapshot:
    return read_model(Snapshot, folder / "snapshot.json")


def write_outputs(folder: Path, run: FinishedRun, answer_name: str) -> None:
    """Writes the snapshot, and under `outputs/` the answer and each file that the agent created or changed."""
    (folder / "snapshot.json").write_text(run.snapshot.model_dump_json(), encoding="utf-8")
    outputs = folder / "outputs"
    outputs.mkdir()
    for path, file in run.snapshot.changes.items():
        if file and file.digest and not in_dependency_folder(path):
            _copy(run.store.path(file.digest), outputs, path, 0o755 if file.executable else 0o644)
    for path, digest in run.snapshot.recordings.items():
        _copy(run.store.path(digest), folder / "mock-recordings", path, 0o644)
    taken = (outputs / answer_name).exists()
    ((folder if taken else outputs) / answer_name).write_text(run.answer, encoding="utf-8", errors="replace")


def _copy(content: Path, folder: Path, path: str, mode: int) -> None:
    # The name is UTF-8 on disk, whatever this machine's locale is.
    copy = folder / os.fsdecode(path.encode())
    if path.startswith("/") or ".." in path.split("/"):
        return
    try:
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(content, copy)
        copy.chmod(mode)
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise
        from skill_eval_inspect.log import log

        log.info("this machine cannot hold a file's name, so only the store has it", path=path, reason=str(error))
