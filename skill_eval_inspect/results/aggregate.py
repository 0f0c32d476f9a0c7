"""Computes the benchmark from the run records."""

from collections.abc import Sequence
from statistics import fmean, stdev, variance

from skill_eval_inspect.records.benchmark import (
    ArmSummary,
    Benchmark,
    CaseArm,
    CaseResult,
    Counts,
    Delta,
    Finding,
    Overhead,
    Run,
    RunFigures,
    RunSummary,
    Spread,
    Stats,
)
from skill_eval_inspect.records.ids import ArmName, RunId
from skill_eval_inspect.records.manifest import Manifest, PlannedCase
from skill_eval_inspect.records.preference import Choice
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.findings import findings_of
from skill_eval_inspect.results.gates import gate_results
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.lift import lift_of
from skill_eval_inspect.results.preferences import preference_of
from skill_eval_inspect.results.rounds import rounds_of
from skill_eval_inspect.results.scores import Measure, RunTable, pass_rate
from skill_eval_inspect.results.statistics import Pair, rounded

_MEASURES: dict[str, tuple[Measure, int]] = {
    "pass_rate": (pass_rate, 2),
    "time_seconds": (lambda run: run.seconds, 1),
    "tokens": (lambda run: run.agent.tokens, 0),
    "cost_usd": (lambda run: run.agent.cost_usd, 4),
}
"""Each with the decimals of its delta."""


def benchmark_of(iteration: Iteration) -> Benchmark:
    manifest, records = iteration.read()
    folder, skill = iteration.archive or iteration.folder, manifest.metadata.skill_path
    advice = Advice.for_iteration(folder, skill) if iteration.ours else None
    return aggregate(manifest, records, iteration.spent(records), iteration.choices(manifest), advice)


def aggregate(
    manifest: Manifest,
    records: Sequence[RunRecord],
    spent: dict[str, Usage] | None = None,
    choices: Sequence[Choice] = (),
    advice: Advice | None = None,
) -> Benchmark:
    metadata, table = manifest.metadata, RunTable(manifest, records)
    counts = {arm: _counts(table, arm, [run for run in records if run.arm == arm]) for arm in metadata.arms}
    cases = {case.id: _case(case, table) for case in manifest.cases}
    lift = lift_of(table.against_baseline(), metadata.runs_per_configuration, metadata.max_epochs)
    preference = preference_of(manifest, choices)
    finished = not manifest.stopped and all(c.graded + c.review == c.planned for c in counts.values())
    has_result = all(c.graded for c in counts.values()) or bool(preference and preference.choices)
    benchmark = Benchmark(
        metadata=metadata,
        complete=finished and has_result and not (preference and preference.missing),
        stopped=manifest.stopped,
        lift=lift,
        preference=preference,
        rounds=rounds_of(table),
        run_summary=_summary(table),
        counts=counts,
        spread={arm: _spread([case.arms[arm].pass_rates for case in cases.values()]) for arm in metadata.arms},
        overhead=_overhead(table) if lift else None,
        spent=spent or {},
        against_recorded=lift_of(table.against_recorded(), metadata.runs_per_configuration, metadata.max_epochs),
        baseline_score=_baseline_score(manifest),
        cases=tuple(cases.values()),
        runs=tuple(_run(record, cases[record.case_id]) for record in records),
    )
    findings = (
        *(Finding(kind="imported_note", message=note) for note in manifest.notes),
        *findings_of(benchmark, advice),
    )
    notes = tuple(finding.message for finding in findings)
    return benchmark.model_copy(
        update={"findings": findings, "notes": notes, "gates": gate_results(benchmark, manifest)}
    )


def _baseline_score(manifest: Manifest) -> float | None:
    recorded, metadata = manifest.recorded, manifest.metadata
    if recorded and recorded.setting in (None, metadata.setting) and recorded.suite_hash in (None, metadata.suite_hash):
        return recorded.score
    return None


def _summary(table: RunTable) -> RunSummary:
    """Imported runs count no model calls, so their summary has no cost, like the one that they came with."""
    arms, measures = table.manifest.metadata.arms, dict(_MEASURES)
    calls = [count for arm in arms for count in table.of_arm(arm, lambda run: run.agent.calls)]
    if calls and not any(calls):
        del measures["cost_usd"]
    parts: dict[str, ArmSummary | Delta] = {
        arm: ArmSummary(
            **{
                name: _stats(table.of_arm(arm, get), 8 if name == "cost_usd" else 4)
                for name, (get, _) in measures.items()
            }
        )
        for arm in arms
    }
    if table.manifest.baseline:
        differences = {name: (table.difference(get), decimals) for name, (get, decimals) in measures.items()}
        parts["delta"] = Delta(**{name: d if d is None else f"{d:+z.{n}f}" for name, (d, n) in differences.items()})
    return RunSummary.model_validate(parts)


def _stats(values: Sequence[float], decimals: int) -> Stats:
    if not values:
        return Stats()
    figures = fmean(values), stdev(values) if len(values) > 1 else 0.0, min(values), max(values)
    return Stats(**{name: round(figure, decimals) for name, figure in zip(Stats.model_fields, figures, strict=True)})


def _counts(table: RunTable, arm: ArmName, runs: Sequence[RunRecord]) -> Counts:
    return Counts(
        planned=sum(table.planned(case, arm) for case in table.manifest.cases),
        graded=sum(run.status == "graded" for run in runs),
        errored=sum(run.status == "error" for run in runs),
        ungraded=sum(run.status == "ungraded" and not run.finished for run in runs),
        review=sum(run.status == "ungraded" and run.finished for run in runs),
    )


def _case(case: PlannedCase, table: RunTable) -> CaseResult:
    metadata = table.manifest.metadata
    scores = {arm: table.scores(case, arm) for arm in metadata.arms}
    arms = {
        arm: CaseArm(
            pass_rates=tuple(map(rounded, graded)),
            mean=rounded(fmean(graded)) if graded else None,
            pass_k=min(graded) == 1 if len(graded) == metadata.runs_per_configuration else None,
            missing=missing,
        )
        for arm, (graded, missing) in scores.items()
    }
    graded = [of_arm.graded for of_arm in scores.values()]
    paired = metadata.baseline and all(graded) and not case.excluded
    return CaseResult(**dict(case), arms=arms, lift=rounded(Pair(*graded).difference) if paired else None)


def _spread(by_case: Sequence[Sequence[float]]) -> Spread:
    means = [fmean(rates) for rates in by_case if rates]
    variances = [variance(rates) for rates in by_case if len(rates) > 1]
    return Spread(
        across_epochs=rounded(fmean(variances) ** 0.5) if variances else None,
        across_cases=rounded(stdev(means)) if len(means) > 1 else None,
    )


def _overhead(table: RunTable) -> Overhead:
    return Overhead(
        seconds=table.difference(lambda run: run.seconds),
        tokens=table.difference(lambda run: run.agent.tokens),
        cost_usd=table.difference(lambda run: run.agent.cost_usd),
        cold_cost_usd=table.difference(lambda run: run.agent.cold_cost_usd),
        warm_cost_usd=table.difference(lambda run: run.agent.warm_cost_usd),
    )


def _run(record: RunRecord, case: PlannedCase) -> Run:
    counted, rate = record.grading.counted, record.grading.pass_rate
    return Run(
        eval_id=record.case_id,
        eval_name=case.name,
        configuration=record.arm,
        run_number=record.epoch,
        status=record.status,
        result=RunFigures(
            pass_rate=rate and rounded(rate),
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
        notes=(*record.notes, *(f"The grader did not see all of {file}." for file in record.grading.unseen[:20])),
        grader_model=record.grading.graded_by[0],
        votes=record.grading.graded_by[1],
        error=record.error,
        reused=record.reused,
        skill_loaded=record.skill_loaded,
        limit=record.limit,
        ended_on_question=record.ended_on_question,
        obstacles=record.obstacles,
        killed_commands=record.killed_commands,
        wrote_outside=record.wrote_outside,
        refused=record.refused,
        log=record.log,
        outputs=record.outputs or f"{RunId(case.slug, record.arm, record.epoch)}/outputs",
    )
