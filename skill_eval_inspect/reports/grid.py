"""Every planned run of a benchmark, by case, whether or not it took place."""

from typing import NamedTuple

from skill_eval_inspect.records.benchmark import Benchmark, CaseResult, Run
from skill_eval_inspect.records.ids import ArmName, RunId
from skill_eval_inspect.reports.wording import percent


class Slot(NamedTuple):
    """One planned run. `run` is None if it was never made."""

    case: CaseResult
    arm: ArmName
    epoch: int
    run: Run | None

    @property
    def id(self) -> RunId:
        return RunId(self.case.slug, self.arm, self.epoch)

    @property
    def failed(self) -> bool:
        """It failed an assertion that counts, even if others are undecided."""
        return self.run is not None and self.run.result.failed > 0

    @property
    def unfinished(self) -> bool:
        """It was not run, ended in an error, or has an undecided assertion."""
        run = self.run
        return run is None or run.status == "error" or (run.status == "ungraded" and run.result.total > 0)

    @property
    def score(self) -> str:
        """Its pass rate, or in a word why it has none."""
        if self.run is None:
            return "not run"
        return percent(self.run.result.pass_rate) if self.run.status == "graded" else self.run.status

    def why_not_run(self, benchmark: Benchmark) -> str:
        return f"Not run. {self.case.blocked or benchmark.stopped or ''}".strip()


def grid(benchmark: Benchmark) -> dict[str, list[Slot]]:
    """By the case's slug, and within that by arm and epoch."""
    runs = {(run.eval_id, run.configuration, run.run_number): run for run in benchmark.runs}
    arms, epochs = benchmark.metadata.arms, benchmark.metadata.runs_per_configuration
    return {
        case.slug: [
            Slot(case, arm, epoch, runs.get((case.id, arm, epoch)))
            for arm in arms
            for epoch in range(1, (case.epochs.get(arm, 0) if case.epochs else epochs) + 1)
        ]
        for case in benchmark.cases
    }
