"""One iteration's folder."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from skill_eval_inspect.atomic import file_lock, new_folder, write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.log import EVENTS
from skill_eval_inspect.records.ids import ArmName, RunId
from skill_eval_inspect.records.loading import read_model
from skill_eval_inspect.records.manifest import SCHEMA_VERSION, Manifest
from skill_eval_inspect.records.outputs import read_snapshot, write_outputs
from skill_eval_inspect.records.preference import Choice
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results import spending

MANIFEST = "iteration.json"
IMPORTED = ".skill-eval"
"""Within another tool's iteration, the folder that holds its runs converted to our records."""


class InUseError(InputError):
    pass


@dataclass(frozen=True)
class Iteration:
    folder: Path
    archive: Path | None = None
    """Where `folder` was unpacked from. The bill is kept there, so that it outlives a command that is killed."""

    @property
    def number(self) -> int | None:
        match = re.fullmatch(r"iteration-(\d+)", self.folder.name)
        return int(match[1]) if match else None

    @property
    def logs(self) -> Path:
        return self.folder / "logs"

    @property
    def store(self) -> Store:
        return Store(self._records / "files")

    @property
    def ours(self) -> bool:
        return (self.folder / MANIFEST).is_file()

    @property
    def blank(self) -> bool:
        """Its command ended before it wrote anything of use."""
        names = [path.name for path in self.folder.iterdir()] if self.folder.is_dir() else [MANIFEST]
        return all(name.startswith(".") or name == EVENTS for name in names)

    @property
    def _records(self) -> Path:
        imported = self.folder / IMPORTED
        return imported if imported.is_dir() and not self.ours else self.folder

    @property
    def _spending(self) -> Path:
        return (self.archive or self.folder) / spending.SPENDING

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
        if not (self._records / MANIFEST).exists():
            raise InputError(f"{self.folder} holds no runs of ours. If another tool wrote it, use `skill-eval report`.")
        manifest = read_model(Manifest, self._records / MANIFEST)
        if manifest.schema_version > SCHEMA_VERSION:
            raise InputError(f"{self.folder} was written by a newer skill-eval. Upgrade to read it.")
        return manifest

    def write_manifest(self, manifest: Manifest) -> None:
        """Also describes each case for skill-creator, whose scripts look in its folder, and its viewer in the arm's."""
        write_atomically(self.folder / MANIFEST, manifest.model_dump_json(indent=2))
        for case in manifest.cases:
            described = {
                "eval_id": case.id,
                "eval_name": case.name,
                "prompt": case.prompt,
                "assertions": case.assertions,
            }
            for folder in ("", *manifest.metadata.arms):
                path = self.folder / case.slug / folder / "eval_metadata.json"
                write_atomically(path, json.dumps(described, indent=2))

    def read(self) -> tuple[Manifest, list[RunRecord]]:
        """The manifest, and the runs that have a record, by case, arm and epoch."""
        manifest = self.manifest()
        folders = (
            self.run_folder(case.slug, arm, epoch)
            for case in manifest.cases
            for arm in manifest.metadata.arms
            for epoch in range(1, manifest.metadata.runs_per_configuration + 1)
        )
        return manifest, [RunRecord.read(folder) for folder in folders if (folder / "run.json").exists()]

    def run_folder(self, slug: str, arm: ArmName, epoch: int) -> Path:
        return self._records / str(RunId(slug, arm, epoch))

    def finished_run(self, run: RunId) -> FinishedRun:
        return FinishedRun(read_snapshot(self.run_folder(*run)), self.store)

    def add_run(self, slug: str, record: RunRecord, run: FinishedRun | None, answer_name: str) -> None:
        """The folder appears whole or not at all. Contents are copied in if the run was stored elsewhere."""
        if run and run.store != self.store:
            for digest in {*run.digests, *record.grading.shown}:
                self.store.keep(run.store.path(digest), digest)
        with new_folder(self.run_folder(slug, record.arm, record.epoch)) as folder:
            if run:
                write_outputs(folder, run, answer_name)
            record.write(folder)

    def add_call(self, role: str, usage: Usage) -> None:
        """Adds one model call to the bill. Runs that were stored with no such bill are carried into it first."""
        # A workspace can come with a cloned skill, so a link in the file's place is replaced and not written through.
        if self._spending.is_symlink() or not self._spending.exists():
            spending.write_payments(self._spending, spending.payments_in(self.read()[1]))
        spending.append_payment(self._spending, spending.Payment(role=role, usage=usage))

    def spent(self, records: Sequence[RunRecord] | None = None) -> dict[str, Usage]:
        """All that was paid for, by role. Passing the `records` saves reading them again."""
        if self._spending.is_file():
            return spending.by_role(spending.read_payments(self._spending))
        return spending.by_role(spending.payments_in(self.read()[1] if records is None else records))

    def add_choice(self, slug: str, choice: Choice) -> None:
        write_atomically(self.folder / slug / f"preference-{choice.epoch}.json", choice.model_dump_json(indent=2))

    def choices(self, manifest: Manifest) -> list[Choice]:
        """Those that `--prefer` has stored, by case and epoch."""
        epochs = range(1, manifest.metadata.runs_per_configuration + 1)
        paths = (self.folder / case.slug / f"preference-{epoch}.json" for case in manifest.cases for epoch in epochs)
        return [read_model(Choice, path) for path in paths if path.is_file()]
