"""One iteration's folder."""

import json
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.atomic import file_lock, new_folder, write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import SCHEMA_VERSION, Manifest
from skill_eval_inspect.records.outputs import read_snapshot, write_outputs
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.results.skill_creator import read_skill_creator


class InUseError(InputError):
    pass


@dataclass(frozen=True)
class Iteration:
    folder: Path

    @property
    def number(self) -> int | None:
        match = re.fullmatch(r"iteration-(\d+)", self.folder.name)
        return int(match[1]) if match else None

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def store(self) -> Store:
        return Store(self.folder / "files")

    @property
    def ours(self) -> bool:
        return (self.folder / "iteration.json").is_file()

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other commands from writing to the folder or archiving it."""
        with ExitStack() as held:
            try:
                held.enter_context(file_lock(self.folder / ".lock", wait=False))
            except BlockingIOError:
                raise InUseError(f"Another command is working in {self.folder}. Wait for it to finish.") from None
            yield

    def manifest(self) -> Manifest:
        manifest = read_model(Manifest, self.folder / "iteration.json")
        if manifest.schema_version > SCHEMA_VERSION:
            raise InputError(f"{self.folder} was written by a newer skill-eval. Upgrade to read it.")
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        for case in manifest.cases:
            described = {
                "eval_id": case.id,
                "eval_name": case.name,
                "prompt": case.prompt,
                "assertions": case.assertions,
            }
            write_atomically(self.folder / case.slug / "eval_metadata.json", json.dumps(described, indent=2))
        write_atomically(self.folder / "iteration.json", manifest.model_dump_json(indent=2))

    def read(self) -> tuple[Manifest, list[RunRecord]]:
        """The plan, and the runs that have a record, in the plan's order."""
        if not self.ours:
            return read_skill_creator(self.folder)
        manifest = self.manifest()
        folders = (
            self.run_folder(case.slug, arm, epoch)
            for case in manifest.cases
            for arm in manifest.metadata.arms
            for epoch in range(1, manifest.metadata.runs_per_configuration + 1)
        )
        return manifest, [RunRecord.read(folder) for folder in folders if folder.is_dir()]

    def run_folder(self, slug: str, arm: ArmName, epoch: int) -> Path:
        return self.folder / slug / arm / f"run-{epoch}"

    def remains(self, slug: str, arm: ArmName, epoch: int) -> FinishedRun:
        return FinishedRun(read_snapshot(self.run_folder(slug, arm, epoch)), self.store)

    def add_run(self, slug: str, record: RunRecord, run: FinishedRun | None, answer_name: str) -> None:
        """The folder appears whole or not at all. Contents are copied in if the run was stored elsewhere."""
        if run and run.store != self.store:
            files = [*run.before.values(), *run.snapshot.changes.values()]
            for digest in {run.snapshot.start, *(file.digest for file in files if file and file.digest)}:
                self.store.keep(run.store.path(digest), digest)
        with new_folder(self.run_folder(slug, record.arm, record.epoch)) as folder:
            if run:
                write_outputs(folder, run, answer_name)
            record.write(folder)
