"""The one converter from an Inspect sample to a run folder, used as each run finishes and on plain Inspect logs."""

import re
import shutil
from datetime import datetime
from pathlib import Path

from inspect_ai.log import EvalSample, read_eval_log, read_eval_log_samples
from pydantic import TypeAdapter

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.grading.symptoms import ended_on_question, obstacles
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun, Snapshot
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Grading
from skill_eval_inspect.results.iteration import Iteration

SCORER = "pass_rate"
USAGE = TypeAdapter(dict[str, Usage])

_LIMITS = {"turn": "turns", "working": "seconds", "time": "seconds", "token": "tokens"}


class Outcome(Frozen):
    """A run's score carries this as its metadata."""

    snapshot: Snapshot
    grading: Grading
    seconds: float
    skill_loaded: bool
    limit: str | None
    key: str


class Header(Frozen):
    """A task carries this as its metadata, under `skill_eval`."""

    manifest: Manifest
    """With the task's own case first, then those that could not become tasks."""
    store: Path


def add_sample(iteration: Iteration, header: Header, sample: EvalSample, log: str | None) -> RunRecord:
    case = header.manifest.cases[0]
    record, snapshot = _convert(sample, case, log)
    store = Store(header.store)
    left = FinishedRun(snapshot, store) if snapshot and store.path(snapshot.start).exists() else None
    iteration.add_run(case.slug, record, left, header.manifest.answer_name)
    return record


def import_logs(iteration: Iteration, files: list[Path]) -> None:
    """Makes an iteration of what `inspect eval` logged. Of several evals in one folder, the latest counts."""
    logs = {file: read_eval_log(file, header_only=True).eval for file in files}
    ours = {file: spec for file, spec in logs.items() if "skill_eval" in (spec.metadata or {})}
    if not ours:
        raise InputError(f"None of the logs in {iteration.folder} comes from a skill-eval task.")
    latest = max(ours.values(), key=lambda spec: spec.created)
    ours = {file: spec for file, spec in ours.items() if spec.run_id == latest.run_id}
    if len({spec.model for spec in ours.values()}) > 1:
        raise InputError(f"The logs in {iteration.folder} are of several models. Give each its own --log-dir.")
    headers = {file: Header.model_validate((spec.metadata or {})["skill_eval"]) for file, spec in ours.items()}
    manifest = next(iter(headers.values())).manifest
    found = {case.id: case for header in headers.values() for case in header.manifest.cases}
    cases = [found.get(id) or PlannedCase(id=id, slug=f"eval-{n}") for n, id in enumerate(manifest.metadata.evals_run)]
    grader = (latest.model_roles or {}).get("grader")
    as_run = {
        "executor_model": latest.model,
        "analyzer_model": getattr(grader, "model", latest.model),
        "runs_per_configuration": latest.config.epochs or 1,
    }
    for stale in iteration.folder.glob("eval-*/*/run-*") if iteration.ours else ():
        shutil.rmtree(stale)
    for file, header in headers.items():
        for sample in read_eval_log_samples(file, all_samples_required=False, resolve_attachments=True):
            add_sample(iteration, header, sample, file.name)
    iteration.write_manifest(manifest.model_copy(update={"cases": tuple(cases)}).with_metadata(**as_run))


def error_of(sample: EvalSample) -> str:
    """The reason that our solver noted, else Inspect's."""
    return sample.metadata.get("error") or plain_error(sample.error.message if sample.error else "It was not scored.")


def plain_error(message: str) -> str:
    """Inspect logs an error as `Name('text')`."""
    if message.startswith("CancelledError"):
        return INTERRUPTED
    return re.sub(r"""^\w+\((['"])(.*)\1\)$""", r"\2", message).replace("\\n", " ")[:600]


def _convert(sample: EvalSample, case: PlannedCase, log: str | None) -> tuple[RunRecord, Snapshot | None]:
    record = RunRecord(
        case_id=case.id,
        arm=sample.metadata["arm"],
        epoch=sample.epoch,
        usage=USAGE.validate_python(sample.metadata.get("usage", {})),
        finished_at=datetime.fromisoformat(sample.completed_at).timestamp() if sample.completed_at else None,
        log=log,
    )
    score = (sample.scores or {}).get(SCORER)
    if sample.error or score is None:
        return record.model_copy(update={"error": error_of(sample)}), None
    outcome = Outcome.model_validate(score.metadata)
    calls, limit = outcome.snapshot.tool_calls, sample.limit
    return record.model_copy(
        update={
            "grading": outcome.grading,
            "seconds": outcome.seconds,
            "skill_loaded": outcome.skill_loaded,
            "key": outcome.key,
            "limit": _LIMITS.get(limit.type, limit.reason or limit.type) if limit else outcome.limit,
            "tool_calls": len(calls),
            "tool_errors": sum(call.failed for call in calls),
            "ended_on_question": ended_on_question(outcome.snapshot) and outcome.grading.pass_rate != 1,
            "obstacles": obstacles(calls),
        }
    ), outcome.snapshot
