"""Turns Inspect samples into run records, both as each run ends and from the logs of plain `inspect eval`."""

import re
from datetime import datetime
from pathlib import Path
from typing import Any

from inspect_ai.log import EvalSample, read_eval_log, read_eval_log_samples
from pydantic import TypeAdapter

from skill_eval_inspect.engine.finishing import EvalOutcome
from skill_eval_inspect.engine.jobs import Batch, RunResult
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.log import without_secrets
from skill_eval_inspect.plan.specs import RunSpec
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import INTERRUPTED, RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.store import Store
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results.iteration import Iteration

SCORER = "pass_rate"
USAGE = TypeAdapter(dict[str, Usage])

_LIMITS = {"turn": "turns", "working": "seconds", "time": "seconds", "token": "tokens"}


class Header(Frozen):
    """A task carries this as its metadata, under `skill_eval`."""

    manifest: Manifest
    """With the task's own case first, then those that could not become tasks."""
    store: Path


def header_of(batch: Batch, spec: RunSpec) -> dict[str, Any] | None:
    """The metadata of the task that `spec` belongs to."""
    if (manifest := batch.manifest) is None:
        return None
    cases = (*(case for case in manifest.cases if case.id == spec.case_id), *(c for c in manifest.cases if c.blocked))
    header = Header(manifest=manifest.model_copy(update={"cases": cases, "recorded": None}), store=batch.store.folder)
    return {"skill_eval": header.model_dump(mode="json")}


def read_sample(sample: EvalSample, case_id: CaseId, store: Store, log: str | None) -> RunResult:
    """A sample that has no score of ours becomes a record with an error."""
    limit = sample.limit and _LIMITS.get(sample.limit.type, sample.limit.reason or sample.limit.type)
    record = RunRecord(
        case_id=case_id,
        arm=sample.metadata["arm"],
        epoch=sample.epoch,
        usage=USAGE.validate_python(sample.metadata.get("usage", {})),
        finished_at=datetime.fromisoformat(sample.completed_at).timestamp() if sample.completed_at else None,
        log=log,
    )
    score = (sample.scores or {}).get(SCORER)
    if sample.error or score is None:
        unscored = f"It hit the {limit} limit." if limit else "It was not scored."
        # The solver notes a plainer reason than Inspect's.
        error = sample.metadata.get("error") or (plain_error(sample.error.message) if sample.error else unscored)
        return RunResult(record.model_copy(update={"error": without_secrets(error)}))
    outcome = EvalOutcome.model_validate(score.metadata)
    left = FinishedRun(outcome.snapshot, store) if store.path(outcome.snapshot.start).exists() else None
    return RunResult(outcome.added_to(record.model_copy(update={"limit": limit})), left)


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
    for file, header in headers.items():
        case = header.manifest.cases[0]
        for sample in read_eval_log_samples(file, all_samples_required=False, resolve_attachments=True):
            result = read_sample(sample, case.id, Store(header.store), file.name)
            iteration.add_run(case.slug, result.record, result.left, manifest.answer_name)
    iteration.write_manifest(manifest.model_copy(update={"cases": tuple(cases)}).with_metadata(**as_run))


def plain_error(message: str) -> str:
    """Inspect logs an error as `Name('text')`."""
    if message.startswith("CancelledError"):
        return INTERRUPTED
    return re.sub(r"""^\w+\((['"])(.*)\1\)$""", r"\2", message).replace("\\n", " ")[:600]
