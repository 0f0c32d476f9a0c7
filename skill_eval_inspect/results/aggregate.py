"""Computes the benchmark from the run records."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, stdev, variance

from skill_eval_inspect.records.benchmark import (
    ArmSummary,
    Benchmark,
    CaseArm,
    CaseResult,
    Counts,
    Delta,
    Lift,
    Overhead,
    Run,
    RunResult,
    RunSummary,
    Spread,
    Stats,
)
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results import statistics
from skill_eval_inspect.results.findings import findings_of
from skill_eval_inspect.results.gates import gate_results
from skill_eval_inspect.results.statistics import Pair

Measure = Callable[[RunRecord], float | None]

_MEASURES: dict[str, tuple[Measure, int]] = {
    "pass_rate": (lambda run: run.grading.pass_rate, 2),
    "time_seconds": (lambda run: run.seconds, 1),
    "tokens": (lambda run: run.agent.tokens, 0),
    "cost_usd": (lambda run: run.agent.cost_usd, 4),
}
"""Each with the decimals of its delta."""
_PASS_RATE = _MEASURES["pass_rate"][0]


def aggregate(manifest: Manifest, records: Sequence[RunRecord]) -> Benchmark:
    graded, arms = _Graded(manifest, records), manifest.metadata.arms
    counts = {arm: _counts(manifest, [run for run in records if run.arm == arm]) for arm in arms}
    cases = tuple(_case(case, graded, manifest) for case in manifest.cases)
    names = {case.id: case.name for case in manifest.cases}
    recorded = manifest.recorded
    comparable = recorded and recorded.setting in (None, manifest.metadata.setting)
    benchmark = Benchmark(
        metadata=manifest.metadata,
        complete=not manifest.stopped and all(c.graded and c.graded + c.review == c.planned for c in counts.values()),
        stopped=manifest.stopped,
        lift=_lift(graded.pairs(_PASS_RATE), manifest.metadata.runs_per_configuration),
        run_summary=_summary(graded, manifest),
        counts=counts,
        spread={arm: _spread([case.arms[arm].pass_rates for case in cases]) for arm in arms},
        overhead=_overhead(graded) if graded.pairs(_PASS_RATE) else None,
        spent=_spent(records),
        against_recorded=_lift(
            [
                Pair(now, then)
                for case in cases
                if recorded and comparable and (then := recorded.pass_rates.get(case.key or ""))
                if (now := graded.values(case.id, "with_skill", _PASS_RATE))
            ],
            manifest.metadata.runs_per_configuration,
        ),
        baseline_score=recorded.score
        if recorded and comparable and recorded.suite_hash in (None, manifest.metadata.suite_hash)
        else None,
        cases=cases,
        runs=tuple(_run(record, names[record.case_id]) for record in records),
    )
    findings = findings_of(benchmark)
    notes = tuple(finding.message for finding in findings)
    return benchmark.model_copy(
        update={"findings": findings, "notes": notes, "gates": gate_results(benchmark, manifest)}
    )


class _Graded:
    """The graded runs. No other counts towards any rate or mean."""

    def __init__(self, manifest: Manifest, records: Iterable[RunRecord]) -> None:
        self._cases = [case.id for case in manifest.cases]
        self._baseline = manifest.baseline
        self._runs: dict[tuple[CaseId, ArmName], list[RunRecord]] = defaultdict(list)
        for record in records:
            if record.status == "graded":
                self._runs[record.case_id, record.arm].append(record)

    def values(self, case: CaseId, arm: ArmName, measure: Measure) -> list[float]:
        return [value for run in self._runs[case, arm] if (value := measure(run)) is not None]

    def of_arm(self, arm: ArmName, measure: Measure) -> list[float]:
        return [value for case in self._cases for value in self.values(case, arm, measure)]

    def pairs(self, measure: Measure) -> list[Pair]:
        if (baseline := self._baseline) is None:
            return []
        pairs = (Pair(self.values(c, "with_skill", measure), self.values(c, baseline, measure)) for c in self._cases)
        return [pair for pair in pairs if all(pair)]

    def difference(self, measure: Measure) -> float | None:
        return statistics.mean_difference(pairs) if (pairs := self.pairs(measure)) else None


def _lift(pairs: Sequence[Pair], epochs: int) -> Lift | None:
    if not pairs:
        return None
    mean, p, interval = statistics.mean_difference(pairs), statistics.p_value(pairs), statistics.interval(pairs)
    verdict = statistics.verdict(mean, p)
    more_epochs, more_cases = statistics.size_needed(pairs, epochs) if verdict == "inconclusive" else (None, None)
    return Lift(
        mean=_round(mean),
        p_value=round(p, 5),
        verdict=verdict,
        ci95=interval and (_round(interval[0]), _round(interval[1])),
        cases=len(pairs),
        epochs_to_settle=more_epochs,
        cases_to_settle=more_cases,
    )


def _summary(graded: _Graded, manifest: Manifest) -> RunSummary:
    measures = {name: how for name, how in _MEASURES.items() if name != "cost_usd" or not manifest.foreign}
    parts: dict[str, ArmSummary | Delta] = {
        arm: ArmSummary(
            **{
                name: _stats(graded.of_arm(arm, get), 8 if name == "cost_usd" else 4)
                for name, (get, _) in measures.items()
            }
        )
        for arm in manifest.metadata.arms
    }
    if manifest.baseline:
        differences = {name: (graded.difference(get), decimals) for name, (get, decimals) in measures.items()}
        parts["delta"] = Delta(**{name: d if d is None else f"{d:+z.{n}f}" for name, (d, n) in differences.items()})
    return RunSummary.model_validate(parts)


def _stats(values: Sequence[float], decimals: int) -> Stats:
    if not values:
        return Stats()
    figures = fmean(values), stdev(values) if len(values) > 1 else 0.0, min(values), max(values)
    return Stats(**{name: round(figure, decimals) for name, figure in zip(Stats.model_fields, figures, strict=True)})


def _counts(manifest: Manifest, runs: Sequence[RunRecord]) -> Counts:
    return Counts(
        planned=len(runs) if manifest.foreign else len(manifest.cases) * manifest.metadata.runs_per_configuration,
        graded=sum(run.status == "graded" for run in runs),
        errored=sum(run.status == "error" for run in runs),
        ungraded=sum(run.status == "ungraded" and not run.finished for run in runs),
        review=sum(run.status == "ungraded" and run.finished for run in runs),
    )


def _case(case: PlannedCase, graded: _Graded, manifest: Manifest) -> CaseResult:
    rates = {arm: graded.values(case.id, arm, _PASS_RATE) for arm in manifest.metadata.arms}
    arms = {
        arm: CaseArm(
            pass_rates=tuple(map(_round, values)),
            mean=_round(fmean(values)) if values else None,
            pass_k=min(values) == 1 if len(values) == manifest.metadata.runs_per_configuration else None,
        )
        for arm, values in rates.items()
    }
    paired = len(rates) == 2 and all(rates.values())
    return CaseResult(**dict(case), arms=arms, lift=_round(Pair(*rates.values()).difference) if paired else None)


def _spread(by_case: Sequence[Sequence[float]]) -> Spread:
    means = [fmean(rates) for rates in by_case if rates]
    variances = [variance(rates) for rates in by_case if len(rates) > 1]
    return Spread(
        across_epochs=_round(fmean(variances) ** 0.5) if variances else None,
        across_cases=_round(stdev(means)) if len(means) > 1 else None,
    )


def _overhead(graded: _Graded) -> Overhead:
    return Overhead(
        seconds=graded.difference(lambda run: run.seconds),
        tokens=graded.difference(lambda run: run.agent.tokens),
        cost_usd=graded.difference(lambda run: run.agent.cost_usd),
        cold_cost_usd=graded.difference(lambda run: run.agent.cold_cost_usd),
        warm_cost_usd=graded.difference(lambda run: run.agent.warm_cost_usd),
    )


def _spent(records: Sequence[RunRecord]) -> dict[str, Usage]:
    spent: dict[str, Usage] = {}
    for record in records:
        for role, usage in record.usage.items():
            if not record.reused or role == "grader":
                spent[role] = spent[role] + usage if role in spent else usage
    return spent


def _run(record: RunRecord, name: str | None) -> Run:
    counted, rate = record.grading.counted, record.grading.pass_rate
    return Run(
        eval_id=record.case_id,
        eval_name=name,
        configuration=record.arm,
        run_number=record.epoch,
        status=record.status,
        result=RunResult(
            pass_rate=rate and _round(rate),
            passed=record.grading.count(passed=True),
            failed=record.grading.count(passed=False),
            total=len(counted),
            time_seconds=record.seconds,
            tokens=record.agent.tokens,
            cost_usd=record.agent.cost_usd,
            tool_calls=record.tool_calls,
            errors=record.tool_errors,
        ),
        expectations=record.grading.expectations,
        notes=tuple(f"The grader did not see all of {file}." for file in record.grading.unseen[:20]),
        error=record.error,
        reused=record.reused,
        skill_loaded=record.skill_loaded,
        limit=record.limit,
        ended_on_question=record.ended_on_question,
        obstacles=record.obstacles,
        log=record.log,
    )


def _round(value: float) -> float:
    return round(value, 4) + 0.0
