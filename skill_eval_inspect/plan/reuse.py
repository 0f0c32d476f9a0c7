"""A baseline run does not depend on the skill, so a recent one with the same inputs is not paid for again."""

import shutil
import time
from contextlib import suppress

from skill_eval_inspect.errors import InputError
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.records.ids import RunId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.results.archive import opened, visible_folder
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder

MAX_AGE_SECONDS = 24 * 3600


def reuse_baselines(workspace: ResultsFolder, iteration: Iteration, manifest: Manifest, prices: Prices) -> None:
    """Copies in the newest match for each baseline run. One whose assertions have changed is left ungraded."""
    arm, epochs = manifest.baseline, range(1, manifest.metadata.runs_per_configuration + 1)
    if arm is None:
        return
    grader = manifest.metadata.analyzer_model, manifest.metadata.votes
    wanted = {(case, epoch) for case in manifest.cases if case.baseline_key for epoch in epochs}
    for number in sorted(set(workspace.numbers()) - {iteration.number}, reverse=True):
        # An earlier iteration that is damaged, or is being archived, only means that its runs are made anew.
        with suppress(InputError, OSError):
            if not _may_hold(workspace, number, {case.baseline_key or "" for case, _ in wanted}):
                continue
            with opened(workspace, number) as earlier:
                before, records = earlier.read()
                cases = {case.id: case for case in before.cases}
                usable = {(r.key, r.epoch, str(r.case_id)): r for r in records if r.arm == arm and _usable(r)}
                for case, epoch in list(wanted):
                    if record := usable.get((case.baseline_key, epoch, str(case.id))):
                        same = cases[record.case_id].key == case.key and record.grading.graded_by == grader
                        left = earlier.finished_run(RunId(cases[record.case_id].slug, arm, epoch))
                        reused = _reused(record, case, _copy_log(record, earlier, iteration), same=same)
                        model = manifest.metadata.executor_model or ""
                        reused = reused.model_copy(update={"usage": {"agent": prices.repriced(model, record.agent)}})
                        iteration.add_run(case.slug, reused, left, manifest.answer_name)
                        wanted.remove((case, epoch))


def _may_hold(workspace: ResultsFolder, number: int, keys: set[str]) -> bool:
    """Looks without unpacking an archive."""
    live = workspace.at(number).folder / "iteration.json"
    file = live if live.exists() else visible_folder(workspace, number) / "benchmark.json"
    if not keys or time.time() - file.stat().st_mtime > MAX_AGE_SECONDS:
        return False
    text = file.read_text(encoding="utf-8")
    return any(key in text for key in keys)


def _usable(record: RunRecord) -> bool:
    """A run that ran out of time may only have met a busy machine, so it is not repeated into another result."""
    timed_out = record.limit == "seconds" or record.killed_commands
    return not (record.error or timed_out) and 0 <= time.time() - (record.finished_at or 0) < MAX_AGE_SECONDS


def _reused(record: RunRecord, case: PlannedCase, log: str | None, *, same: bool) -> RunRecord:
    grading = record.grading
    if not same:
        # The grader's verdicts stay beside the placeholder, to be kept if it would be asked the same again.
        waiting = Verdict(text="The changed assertions", passed=None, evidence="Not graded yet.", by="check")
        grading = grading.model_copy(
            update={"expectations": (*(e for e in grading.expectations if e.by == "grader"), waiting)}
        )
    return record.model_copy(update={"case_id": case.id, "reused": True, "grading": grading, "log": log})


def _copy_log(record: RunRecord, earlier: Iteration, iteration: Iteration) -> str | None:
    if not (record.log and (source := earlier.logs / record.log).is_file()):
        return None
    target = iteration.logs / "reused" / source.name
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return f"reused/{source.name}"
