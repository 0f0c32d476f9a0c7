"""An iteration's runs, grouped by case and arm."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results import statistics
from skill_eval_inspect.results.lift import ArmScores, CaseScores
from skill_eval_inspect.results.statistics import Pair

Measure = Callable[[RunRecord], float | None]


def pass_rate(run: RunRecord) -> float | None:
    return run.grading.pass_rate


class RunTable:
    """Only graded runs count towards a rate or a mean, and no excluded case counts towards a difference of arms."""

    def __init__(self, manifest: Manifest, records: Iterable[RunRecord]) -> None:
        self.manifest = manifest
        self._compared = [case for case in manifest.cases if not case.excluded]
        self._graded: dict[tuple[CaseId, ArmName], list[RunRecord]] = defaultdict(list)
        # An imported case has no key, and does not list its assertions.
        self._for_review = {case.id for case in manifest.cases if case.key and not case.assertions}
        for record in records:
            if record.status == "graded":
                self._graded[record.case_id, record.arm].append(record)
            elif record.finished:
                self._for_review.add(record.case_id)

    def planned(self, case: PlannedCase, arm: ArmName) -> int:
        return case.epochs.get(arm, 0) if case.epochs else self.manifest.metadata.runs_per_configuration

    def values(self, case: PlannedCase, arm: ArmName, measure: Measure) -> list[float]:
        return [value for run in self._graded[case.id, arm] if (value := measure(run)) is not None]

    def of_arm(self, arm: ArmName, measure: Measure) -> list[float]:
        return [value for case in self.manifest.cases for value in self.values(case, arm, measure)]

    def scores(self, case: PlannedCase, arm: ArmName) -> ArmScores:
        """A case that cannot be run, or has nothing to grade, has no missing runs."""
        graded = self.values(case, arm, pass_rate)
        unscored = case.blocked or case.id in self._for_review
        return ArmScores(graded, 0 if unscored else self.planned(case, arm) - len(graded))

    def against_baseline(self) -> list[CaseScores]:
        treated, baseline = self.manifest.metadata.treated, self.manifest.baseline
        return [(self.scores(case, treated), self.scores(case, baseline)) for case in self._compared if baseline]

    def against_recorded(self) -> list[CaseScores]:
        """The cases that have not changed since `--record`, if it was made in the same setting."""
        metadata, recorded = self.manifest.metadata, self.manifest.recorded
        if recorded is None or recorded.setting not in (None, metadata.setting):
            return []
        return [
            (self.scores(case, metadata.treated), ArmScores(rates))
            for case in self.manifest.cases
            if (rates := recorded.pass_rates.get(case.key or ""))
        ]

    def difference(self, measure: Measure) -> float | None:
        """The mean over cases of the arm under test minus the baseline."""
        treated, baseline = self.manifest.metadata.treated, self.manifest.baseline
        if baseline is None:
            return None
        pairs = (Pair(self.values(c, treated, measure), self.values(c, baseline, measure)) for c in self._compared)
        measured = [pair for pair in pairs if pair.treated and pair.control]
        return statistics.mean_difference(measured) if measured else None
