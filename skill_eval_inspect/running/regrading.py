"""Stored runs graded again, as one Inspect task with no sandbox."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.log import EvalSample
from inspect_ai.scorer import Score
from inspect_ai.solver import TaskState

from skill_eval_inspect.engine.logs import error_of
from skill_eval_inspect.grading.judge import Judge
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.meter import Meter
from skill_eval_inspect.models.prices import Prices
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.running.evaluate import Finished
from skill_eval_inspect.running.tasks import pass_rate, score_of, skill_agent


@dataclass(frozen=True)
class StoredRun:
    slug: str
    record: RunRecord
    judge: Judge

    @property
    def id(self) -> str:
        return f"{self.slug}/{self.record.arm}/run-{self.record.epoch}"


def regrading(
    iteration: Iteration,
    runs: Sequence[StoredRun],
    ledger: Ledger,
    prices: Prices,
    done: Callable[[StoredRun, RunRecord], None],
    *,
    keep_verdicts: bool,
) -> tuple[Task, Finished]:
    """With `keep_verdicts`, the grader is not asked again what it has already answered."""
    by_id = {run.id: run for run in runs}
    regraded: dict[str, RunRecord] = {}

    async def nothing(state: TaskState) -> None:
        pass

    async def score(state: TaskState) -> Score:
        run, meter = by_id[str(state.sample_id)], Meter(ledger, prices)
        left = iteration.remains(run.slug, run.record.arm, run.record.epoch)
        grading = await run.judge.grade(left, meter, run.record.grading if keep_verdicts else None)
        regraded[run.id] = run.record.model_copy(update={"grading": grading, "usage": run.record.usage | meter.usage})
        return score_of(grading, {})

    async def finished(sample: EvalSample) -> None:
        if record := regraded.pop(str(sample.id), None):
            done(by_id[str(sample.id)], record)
        elif sample.error:
            ledger.stop(f"{sample.id} could not be graded again: {error_of(sample)}")

    samples = [Sample(run.judge.case.prompt, id=run.id) for run in runs]
    task = Task(samples, name="grade", solver=skill_agent(nothing), scorer=pass_rate(score), fail_on_error=False)
    return task, finished
