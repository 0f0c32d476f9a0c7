"""From probes to rates. The query is the unit, because repeats of one query are not independent evidence."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from skill_eval_inspect.records.triggers import Measurement, QueryResult, Scores
from skill_eval_inspect.triggering.splits import SplitQuery

_Z = 1.96


class ProbeOutcome(NamedTuple):
    fired: bool | None
    """None when it crashed or ran out of time."""
    loaded: tuple[str, ...] = ()
    """Every skill that the agent loaded."""


def query_result(query: SplitQuery, probes: Sequence[ProbeOutcome]) -> QueryResult:
    return QueryResult(
        **dict(query),
        fired=sum(probe.fired is True for probe in probes),
        probes=len(probes),
        errors=sum(probe.fired is None for probe in probes),
        taken_by=Counter(name for probe in probes if probe.fired is False for name in probe.loaded),
    )


def measurement(description: str, queries: Sequence[QueryResult]) -> Measurement:
    tune, holdout = (scores([query for query in queries if query.split == name]) for name in ("tune", "holdout"))
    return Measurement(
        description=description, overall=scores(queries), tune=tune, holdout=holdout, queries=tuple(queries)
    )


def scores(queries: Sequence[QueryResult]) -> Scores:
    (sensitivity, wanted), (specificity, unwanted) = (
        _rate([query.correct for query in queries if query.should_trigger is kind and query.correct is not None])
        for kind in (True, False)
    )
    return Scores(
        sensitivity=sensitivity,
        specificity=specificity,
        balanced=None if sensitivity is None or specificity is None else min(sensitivity, specificity),
        sensitivity_ci95=wanted,
        specificity_ci95=unwanted,
        balanced_ci95=(min(wanted[0], unwanted[0]), min(wanted[1], unwanted[1])) if wanted and unwanted else None,
        queries=len(queries),
    )


def lowest_balanced(queries: Sequence[QueryResult]) -> float | None:
    """The balanced score if every unknown probe did the wrong thing."""
    wrong = ({"errors": 0, "fired": q.fired if q.should_trigger else q.fired + q.errors} for q in queries)
    return scores([query.model_copy(update=changes) for query, changes in zip(queries, wrong, strict=True)]).balanced


def mean_of_rates(queries: Sequence[QueryResult]) -> float:
    """The mean of sensitivity and specificity, which moves even while the lower of them does not."""
    both = scores(queries)
    return ((both.sensitivity or 0) + (both.specificity or 0)) / 2


def _rate(values: Sequence[float]) -> tuple[float | None, tuple[float, float] | None]:
    """The mean and its Wilson interval, which takes each query as one trial and so errs on the wide side."""
    if not values:
        return None, None
    mean, n = fmean(values), len(values)
    centre, scale = mean + _Z**2 / (2 * n), 1 + _Z**2 / n
    margin = _Z * (mean * (1 - mean) / n + _Z**2 / (4 * n**2)) ** 0.5
    return round(mean, 4), (round((centre - margin) / scale, 4) + 0.0, round((centre + margin) / scale, 4))
