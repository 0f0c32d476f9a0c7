"""A baseline run does not depend on the skill, so a recent one with the same inputs is not paid for again."""

import shutil
import time

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.log import log, logging_to
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.verdicts import Grading, Verdict
from skill_eval_inspect.results.archive import opened, visible_folder
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder

MAX_AGE_SECONDS = 24 * 3600


def reuse_baselines(workspace: ResultsFolder, iteration: Iteration, manifest: Manifest, prices: Prices) -> None:
    """Copies in the newest match for each baseline run. One whose assertions have changed is left ungraded."""
    epochs = range(1, manifest.metadata.runs_per_configuration + 1)
    wanted = {(case, epoch) for case in manifest.cases if case.baseline_key for epoch in epochs}
    for number in sorted(set(workspace.numbers()) - {iteration.number}, reverse=True):
        try:
            if _may_hold(workspace, number, {case.baseline_key or "" for case, _ in wanted}):
                with opened(workspace, number) as earlier:
                    wanted -= _copy_runs(earlier, iteration, manifest, wanted, prices)
        except (InputError, OSError) as error:
            # An earlier iteration that is damaged, or is being archived, only means that its runs are made anew.
            with logging_to(iteration.folder):
                log.info("earlier iteration not reused", iteration=number, error=str(error))


def _copy_runs(
    earlier: Iteration, iteration: Iteration, manifest: Manifest, wanted: set[tuple[PlannedCase, int]], prices: Prices
) -> set[tuple[PlannedCase, int]]:
    """Returns those of the wanted cases and epochs that the earlier iteration had."""
    metadata, (before, records), copied = manifest.metadata, earlier.read(), set()
    cases, grader = {case.id: case for case in before.cases}, (metadata.analyzer_model, metadata.votes)
    usable = {(r.key, r.epoch, str(r.case_id)): r for r in records if r.arm == manifest.baseline and _usable(r)}
    for case, epoch in wanted:
        if record := usable.get((case.baseline_key, epoch, str(case.id))):
            then = cases[record.case_id]
            same = then.key == case.key and record.grading.graded_by == grader
            changes = {
                "case_id": case.id,
                "reused": True,
                "usage": {"agent": prices.repriced(metadata.executor_model or "", record.agent)},
                "grading": record.grading if same else _to_grade_again(record.grading),
                "log": _copy_log(record, earlier, iteration),
            }
            left = earlier.finished_run(RunId(then.slug, record.arm, epoch))
            iteration.add_run(case.slug, record.model_copy(update=changes), left, manifest.answer_name)
            copied.add((case, epoch))
    return copied


def _may_hold(workspace: ResultsFolder, number: int, keys: set[str]) -> bool:
    """Looks without unpacking an archive."""
    live = workspace.at(number).folder / "iteration.json"
    file = live if live.exists() else visible_folder(workspace, number) / "benchmark.json"
    if not keys or time.time() - file.stat().st_mtime > MAX_AGE_SECONDS:
        return False
    text = file.read_text(encoding="utf-8")
    return any(key in text for key in keys)


def _usable(record: RunRecord) -> bool:
    """A timeout or a refusal may be the machine's or the provider's, so it is not repeated into another result."""
    timed_out = record.limit == "seconds" or record.killed_commands
    return (
        not (record.error or record.refused or timed_out)
        and 0 <= time.time() - (record.finished_at or 0) < MAX_AGE_SECONDS
    )


def _to_grade_again(grading: Grading) -> Grading:
    """The grader's verdicts stay beside an undecided placeholder, to be kept if it would be asked the same again."""
    waiting = Verdict(text="The changed assertions", passed=None, evidence="Not graded yet.", by="check")
    return grading.model_copy(
        update={"expectations": (*(v for v in grading.expectations if v.by == "grader"), waiting)}
    )


def _copy_log(record: RunRecord, earlier: Iteration, iteration: Iteration) -> str | None:
    if not (record.log and (source := earlier.logs / record.log).is_file()):
        return None
    target = iteration.logs / "reused" / source.name
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return f"reused/{source.name}"
