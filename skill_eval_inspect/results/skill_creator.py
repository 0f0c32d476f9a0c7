"""Converts an iteration that Anthropic's skill-creator wrote into our records, and changes none of its files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skill_eval_inspect.atomic import new_folder, write_atomically
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.records.ids import WITH_SKILL, WITHOUT_SKILL, ArmName, CaseId
from skill_eval_inspect.records.manifest import Manifest, Metadata, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import DEPENDENCY_FOLDERS, TREE, File, Snapshot
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading, Verdict
from skill_eval_inspect.results.history import SUMMARY
from skill_eval_inspect.results.iteration import IMPORTED, Iteration
from skill_eval_inspect.results.originals import JSON_MARK, MARKDOWN_MARK, has_mark, keep_original, originals
from skill_eval_inspect.results.skill_creator_files import (
    BenchmarkFile,
    CaseFile,
    GradingFile,
    TimingFile,
    arms_by_case,
    choose_arms,
    read_if_sound,
    run_folders,
)


def is_skill_creator(folder: Path) -> bool:
    return not Iteration(folder).ours and bool(arms_by_case(folder))


def import_runs(iteration: Iteration) -> None:
    """Afterwards the iteration reads like one of ours. Importing again picks up what has changed in it."""
    folder = iteration.folder
    if not (found := arms_by_case(folder)):
        raise InputError(f"{folder} holds no runs. Give an iteration folder, a folder of Inspect logs, or a skill.")
    names = list(dict.fromkeys(name for of_case in found.values() for name in of_case))
    arms = choose_arms(folder, names)
    notes = [
        f"The arm {name} is left out, because a result compares two arms. To include it, move the others away or "
        f"name the two {WITH_SKILL} and {WITHOUT_SKILL}."
        for name in names
        if name not in arms.values()
    ]
    _keep_their_reports(folder)
    with new_folder(folder / IMPORTED) as draft:
        converted, cases = Iteration(draft), list[PlannedCase]()
        for case_folder in found:
            runs = {arm: run_folders(case_folder / name) for arm, name in arms.items()}
            cases.append(case := _case(case_folder, runs, {str(case.id) for case in cases}, notes))
            for arm, folders in runs.items():
                for epoch, source in enumerate(folders, 1):
                    record = _record(source, RunRecord(case_id=case.id, arm=arm, epoch=epoch), notes)
                    _add_run(converted, case.slug, record, source / "outputs", folder)
        converted.write_manifest(_manifest(folder, cases, tuple(arms), notes))


def _keep_their_reports(folder: Path) -> None:
    if not (folder / IMPORTED).exists() and not has_mark(folder / "benchmark.json", JSON_MARK):
        keep_original(folder / "report.html")
        keep_original(folder / "junit.xml")
    for name, mark in {"benchmark.json": JSON_MARK, "benchmark.md": MARKDOWN_MARK, SUMMARY: JSON_MARK}.items():
        keep_original(folder / name, mark)


def _manifest(folder: Path, cases: list[PlannedCase], arms: tuple[ArmName, ...], notes: list[str]) -> Manifest:
    kept = originals(folder / "benchmark.json")
    theirs = (read_if_sound(BenchmarkFile, kept[-1], notes) if kept else None) or BenchmarkFile()
    name = theirs.metadata.skill_name or folder.resolve().parent.name.removesuffix("-workspace")
    metadata = Metadata(
        **dict(theirs.metadata) | {"skill_name": name},
        evals_run=tuple(case.id for case in cases),
        runs_per_configuration=max(count for case in cases for count in (case.epochs or {}).values()),
        arms=arms,
    )
    return Manifest(metadata=metadata, cases=tuple(cases), notes=(*notes, *map(str, theirs.notes)))


def _case(folder: Path, runs: dict[ArmName, list[Path]], taken: set[str], notes: list[str]) -> PlannedCase:
    places = [folder, *(place for folders in runs.values() for run in folders for place in (run.parent, run))]
    path = next(filter(Path.is_file, (place / "eval_metadata.json" for place in places)), None)
    described = (read_if_sound(CaseFile, path, notes) if path else None) or CaseFile()
    numbered = re.fullmatch(r"eval-(\d+)(?:-(.+))?", folder.name)
    case_id: CaseId = int(numbered[1]) if numbered else folder.name
    if described.eval_id is not None:
        case_id = described.eval_id
    return PlannedCase(
        id=folder.name if str(case_id) in taken else case_id,
        name=described.eval_name or (numbered[2] if numbered else None),
        slug=folder.name,
        prompt=described.prompt,
        epochs={arm: len(folders) for arm, folders in runs.items()},
    )


def _record(folder: Path, run: RunRecord, notes: list[str]) -> RunRecord:
    problems: list[str] = []
    if (grading := read_if_sound(GradingFile, folder / "grading.json", problems)) is None:
        return run.model_copy(update={"error": problems[0] if problems else "It has no grading.json."})
    timing = read_if_sound(TimingFile, folder / "timing.json", notes) or grading.timing or TimingFile()
    seconds, metrics = timing.total_duration_seconds, grading.execution_metrics
    verdicts = (Verdict(text=e.text, passed=e.passed, evidence=e.evidence or "") for e in grading.expectations)
    measured = {
        "grading": Grading(expectations=tuple(verdicts)),
        "seconds": timing.duration_ms / 1000 if seconds is None and timing.duration_ms is not None else seconds,
        "usage": {"agent": Usage.unknown(tokens=timing.total_tokens)},
        "tool_calls": (metrics and metrics.total_tool_calls) or timing.tool_uses,
        "tool_errors": (metrics and metrics.errors_encountered) or 0,
        "notes": tuple(grading.notes),
    }
    return run.model_copy(update=measured)


def _add_run(converted: Iteration, slug: str, record: RunRecord, outputs: Path, within: Path) -> None:
    """Makes no second `outputs` folder, which skill-creator's viewer would list as another run."""
    store, target = converted.store, converted.run_folder(slug, record.arm, record.epoch)
    inside = outputs.resolve().is_relative_to(within.resolve())
    snapshot = Snapshot(start=store.add(TREE.dump_json({})), changes=dict(_stored(outputs, store)) if inside else {})
    write_atomically(target / "snapshot.json", snapshot.model_dump_json())
    record.model_copy(update={"outputs": outputs.relative_to(within).as_posix()}).write(target)


def _stored(outputs: Path, store: Store) -> Iterator[tuple[str, File | None]]:
    """Links are recorded and never followed."""
    for parent, folders, names in os.walk(outputs):
        folders[:] = [name for name in folders if name not in DEPENDENCY_FOLDERS]
        for path in (Path(parent, name) for name in names):
            name = os.fsencode(path.relative_to(outputs)).decode(errors="replace")
            if path.is_symlink():
                yield name, File(None, link=str(path.readlink()))
            elif path.is_file() and os.access(path, os.R_OK):
                with path.open("rb") as content:
                    yield name, File(store.add(content), path.stat().st_size)
