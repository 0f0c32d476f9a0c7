"""The lift of one arm over another, with a verdict that holds whatever the missing runs scored."""

from collections.abc import Sequence
from typing import NamedTuple

from skill_eval_inspect.records.benchmark import CaseArm, Lift, MissingRuns
from skill_eval_inspect.results import statistics
from skill_eval_inspect.results.looks import allowing_for_looks
from skill_eval_inspect.results.statistics import Pair, rounded


class ArmScores(NamedTuple):
    """One case in one arm: the pass rate of each graded run, and how many runs have none."""

    graded: Sequence[float]
    missing: int = 0

    @classmethod
    def of(cls, arm: CaseArm) -> "ArmScores":
        return cls(arm.pass_rates, arm.missing)

    def filled(self, score: float) -> list[float]:
        return [*self.graded, *[score] * self.missing]


CaseScores = tuple[ArmScores, ArmScores]
"""The arm under test, then the one that it is compared with."""


def graded_pairs(cases: Sequence[CaseScores]) -> list[Pair]:
    return [Pair(treated.graded, control.graded) for treated, control in cases if treated.graded and control.graded]


def extremes(cases: Sequence[CaseScores]) -> tuple[list[Pair], list[Pair]]:
    """The scores had every missing run gone against the arm under test, and had every one gone its way."""
    planned = [case for case in cases if all(arm.graded or arm.missing for arm in case)]
    return (
        [Pair(treated.filled(0), control.filled(1)) for treated, control in planned],
        [Pair(treated.filled(1), control.filled(0)) for treated, control in planned],
    )


def lift_of(cases: Sequence[CaseScores], epochs: int | None, max_epochs: int | None = None) -> Lift | None:
    """None if no case was graded in both arms. `max_epochs` is that of `--epochs auto`.

    Given the `epochs` that were run, an inconclusive lift says how many more epochs or cases would reach a verdict.
    """
    if not (pairs := graded_pairs(cases)):
        return None
    mean, interval = statistics.mean_difference(pairs), statistics.interval(pairs)
    p, missing = allowing_for_looks(statistics.p_value(pairs), max_epochs), None
    if runs := sum(arm.missing for case in cases for arm in case):
        both = extremes(cases)
        lowest, highest = map(statistics.mean_difference, both)
        p_lowest, p_highest = (allowing_for_looks(statistics.p_value(pairs), max_epochs) for pairs in both)
        p = 1.0 if lowest <= 0 <= highest else max(p, p_lowest, p_highest)
        could_hurt = statistics.verdict(lowest, p_lowest) == "hurts"
        missing = MissingRuns(runs=runs, lowest=rounded(lowest), highest=rounded(highest), could_hurt=could_hurt)
    verdict = statistics.verdict(mean, p)
    more_epochs = more_cases = None
    if verdict == "inconclusive" and epochs and not missing and max_epochs is None:
        more_epochs, more_cases = statistics.size_needed(pairs, epochs)
    return Lift(
        mean=rounded(mean),
        p_value=round(p, 5),
        verdict=verdict,
        ci95=interval and (rounded(interval[0]), rounded(interval[1])),
        cases=len(pairs),
        epochs_to_settle=more_epochs,
        cases_to_settle=more_cases,
        missing=missing,
    )
