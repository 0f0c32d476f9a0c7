"""Every planned run of a benchmark, by case, whether or not it took place."""

from typing import NamedTuple

from skill_eval_inspect.records.benchmark import Benchmark, CaseResult, Run
from skill_eval_inspect.records.ids import ArmName


class Slot(NamedTuple):
    case: CaseResult
    arm: ArmName
    epoch: int
    run: Run | None

    @property
    def id(self) -> str:
        """Its folder within the iteration, which is how feedback names it."""
        return f"{self.case.slug}/{self.arm}/run-{self.epoch}"


def grid(benchmark: Benchmark) -> dict[str, list[Slot]]:
    """By the case's slug, and within that by arm and epoch."""
    runs = {(run.eval_id, run.configuration, run.run_number): run for run in benchmark.runs}
    epochs = range(1, benchmark.metadata.runs_per_configuration + 1)
    return {
        case.slug: [Slot(case, arm, n, runs.get((case.id, arm, n))) for arm in benchmark.metadata.arms for n in epochs]
        for case in benchmark.cases
    }
