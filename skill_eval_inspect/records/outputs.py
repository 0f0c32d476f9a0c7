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
    inside = outputs.resolve()
    for path, file in run.snapshot.changes.items():
        # The name is UTF-8 on disk, whatever this machine's locale is.
        copy = outputs / os.fsdecode(path.encode())
        if file and file.digest and not in_dependency_folder(path) and copy.resolve().is_relative_to(inside):
            try:
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(run.store.path(file.digest), copy)
                copy.chmod(0o755 if file.executable else 0o644)
            except OSError as error:
                # A name that this machine cannot hold loses only this copy: the store has the content.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
    taken = (outputs / answer_name).exists()
    ((folder if taken else outputs) / answer_name).write_text(run.answer, encoding="utf-8", errors="replace")
