"""The tests and intervals for a difference between two arms, paired by case."""

import math
from collections.abc import Callable, Sequence
from functools import cache, reduce
from itertools import combinations, cycle, islice
from statistics import fmean, stdev
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from skill_eval_inspect.records.benchmark import Conclusion
from skill_eval_inspect.results.looks import allowing_for_looks

ALPHA = 0.05
DRAWS = 20_000
"""The test tries every shuffle of the arm labels if there are at most this many, and otherwise draws this many."""
MIN_CASES_FOR_INTERVAL = 3

_TIE = 1e-9
_STORED_PRECISION = 1e-4
_SEED = 0


class Pair(NamedTuple):
    """One case's scores, one for each run, in the arm under test and in the other."""

    treated: Sequence[float]
    control: Sequence[float]

    @property
    def difference(self) -> float:
        return fmean(self.treated) - fmean(self.control)


def mean_difference(pairs: Sequence[Pair]) -> float:
    return fmean(pair.difference for pair in pairs)


def p_value(pairs: Sequence[Pair], draws: int = DRAWS) -> float:
    """Two-sided: how often shuffling the arm labels within each case gives a mean difference this large."""
    # Stored scores are rounded, which must not turn a tie such as 1/3 + 1/3 = 2/3 into a difference.
    threshold = abs(sum(pair.difference for pair in pairs)) - _STORED_PRECISION * len(pairs)
    varying = [pair for pair in pairs if np.ptp([*pair.treated, *pair.control]) > _TIE]
    if math.prod(map(_relabellings, varying)) <= draws:
        sums = reduce(lambda a, b: np.add.outer(a, b).ravel(), map(_all_differences, varying), np.zeros(1))
        return float(np.mean(np.abs(sums) >= threshold))
    random = np.random.default_rng(_SEED)
    sums = sum((_drawn_differences(pair, draws, random) for pair in varying), np.zeros(draws))
    return float((np.count_nonzero(np.abs(sums) >= threshold) + 1) / (draws + 1))


def verdict(difference: float, p: float) -> Conclusion:
    return "inconclusive" if p > ALPHA else "helps" if difference > 0 else "hurts"


def can_conclude(sizes: Sequence[tuple[int, int]], max_epochs: int | None = None, level: float = ALPHA) -> bool:
    """Whether the largest possible difference would reach a verdict, given each case's runs in the two arms."""
    largest = [Pair([0.0] * treated, [1.0] * control) for treated, control in sizes]
    return bool(sizes) and allowing_for_looks(p_value(largest), max_epochs) <= level


def holm(p_values: Sequence[float]) -> list[float]:
    """Raises each p-value so that the chance of any false verdict among them all stays at the level of one."""
    adjusted, largest = [1.0] * len(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = largest = min(max(largest, p_values[place] * (len(p_values) - rank)), 1.0)
    return adjusted


def standard_error(pairs: Sequence[Pair]) -> float:
    """Of the mean difference on these same cases, from how much the epochs of each differ."""
    return math.sqrt(sum(np.var(arm, ddof=1) / len(arm) for pair in pairs for arm in pair if len(arm) > 1)) / len(pairs)


def rounded(value: float) -> float:
    """To the four decimals that are stored. Adding zero turns -0.0 into 0.0."""
    return round(value, 4) + 0.0


def interval(pairs: Sequence[Pair]) -> tuple[float, float] | None:
    """A 95% paired t interval over the cases' differences; None with too few cases or no spread."""
    differences = [pair.difference for pair in pairs]
    if len(differences) < MIN_CASES_FOR_INTERVAL or (spread := stdev(differences)) < _TIE:
        return None
    from scipy.special import stdtrit  # Slow to load, and many iterations never get here.

    margin = float(stdtrit(len(differences) - 1, 1 - ALPHA / 2)) * spread / math.sqrt(len(differences))
    return max(-1.0, fmean(differences) - margin), min(1.0, fmean(differences) + margin)


def size_needed(pairs: Sequence[Pair], epochs: int) -> tuple[int | None, int | None]:
    """How many epochs, and how many cases, would reach a verdict if these same scores were repeated.

    Each is None where ten times as many would not do.
    """
    seen = abs(mean_difference(pairs))

    def least(now: int, grown: Callable[[int], list[Pair]]) -> int | None:
        sizes = sorted({now + 1, now + 2, now + 3, *(now * factor for factor in (2, 3, 4, 6, 10))})
        # Repeating only the best of the scores would promise too much.
        fair = (size for size in sizes if _TIE < abs(mean_difference(grown(size))) <= seen + _TIE)
        return next((size for size in fair if p_value(grown(size), 2000) <= ALPHA), None)

    return (
        least(epochs, lambda size: [Pair(*(list(islice(cycle(arm), size)) for arm in pair)) for pair in pairs]),
        least(len(pairs), lambda size: list(islice(cycle(pairs), size))),
    )


def _relabellings(pair: Pair) -> int:
    return math.comb(len(pair.treated) + len(pair.control), len(pair.treated))


@cache
def _splits(runs: int, treated: int) -> NDArray[np.intp]:
    return np.array(list(combinations(range(runs), treated)))


def _all_differences(pair: Pair) -> NDArray[np.float64]:
    scores = np.array([*pair.treated, *pair.control], dtype=float)
    return _differences(pair, scores[_splits(len(scores), len(pair.treated))].sum(axis=1))


def _drawn_differences(pair: Pair, draws: int, random: np.random.Generator) -> NDArray[np.float64]:
    if _relabellings(pair) <= draws:
        return random.choice(_all_differences(pair), draws)
    values, counts = np.unique([*pair.treated, *pair.control], return_counts=True)
    return _differences(pair, random.multivariate_hypergeometric(counts, len(pair.treated), draws) @ values)


def _differences(pair: Pair, treated_sums: NDArray[np.float64]) -> NDArray[np.float64]:
    total = sum(pair.treated) + sum(pair.control)
    return treated_sums / len(pair.treated) - (total - treated_sums) / len(pair.control)
