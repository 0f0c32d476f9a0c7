"""Writes and reads what a run left: its `snapshot.json` and `outputs/`."""

import errno
import shutil
from pathlib import Path

from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot


def read_snapshot(folder: Path) -> Snapshot:
    return read_model(Snapshot, folder / "snapshot.json")


def write_outputs(folder: Path, run: FinishedRun, answer_name: str) -> None:
    """Writes the snapshot, and under `outputs/` the answer and each file that the agent created or changed."""
    (folder / "snapshot.json").write_text(run.snapshot.model_dump_json(), encoding="utf-8")
    outputs = folder / "outputs"
    outputs.mkdir()
    for path, file in run.snapshot.changes.items():
        if file and file.digest and (outputs / path).resolve().is_relative_to(outputs.resolve()):
            try:
                (outputs / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(run.store.path(file.digest), outputs / path)
                (outputs / path).chmod(0o755 if file.executable else 0o644)
            except OSError as error:
                # A name that this machine cannot hold loses only this copy: the store has the content.
                if error.errno in (errno.ENOSPC, errno.EDQUOT):
                    raise
    taken = (outputs / answer_name).exists()
    ((folder if taken else outputs) / answer_name).write_text(run.answer, encoding="utf-8", errors="replace")
