"""Sets the benchmarks of `compare`'s cells side by side, and says what they show."""

import math
from collections.abc import Iterator, Sequence

from skill_eval_inspect.records.benchmark import Benchmark, Lift
from skill_eval_inspect.records.comparison import Cell, Comparison, DifferingCase
from skill_eval_inspect.records.ids import OLD_SKILL, WITHOUT_SKILL, ArmName
from skill_eval_inspect.results import naming, statistics
from skill_eval_inspect.results.lift import ArmScores, lift_of
from skill_eval_inspect.results.spending import Payment, by_role
from skill_eval_inspect.text.counting import counted


def compare_cells(number: int, benchmarks: Sequence[Benchmark]) -> Comparison:
    """`number` is that of the folder `compare-N`. The benchmarks are of one suite, with the same arms."""
    by_label = dict(zip(_labels(benchmarks), benchmarks, strict=True))
    # A cell with missing runs is ranked by the lowest pass rate that it could end with.
    rates = {label: one.pass_rate_range[0] for label, one in by_label.items() if one.pass_rate_range}
    best = max(rates, key=rates.__getitem__, default=None)
    # The best is picked after the fact, so a test against it stands for the tests of every pair of cells.
    level = statistics.ALPHA / max(math.comb(len(benchmarks), 2), 1)
    adjusted = statistics.holm([benchmark.lift.p_value if benchmark.lift else 1 for benchmark in benchmarks])
    cells = []
    for (label, benchmark), p in zip(by_label.items(), adjusted, strict=True):
        gap = _gap(benchmark, by_label[best], benchmark.metadata.treated) if best not in (None, label) else None
        cells.append(_cell(label, benchmark, p, worse=bool(gap and gap.mean < 0 and gap.p_value <= level)))
    cheapest = _cheapest(cells)
    metadata = benchmarks[0].metadata
    return Comparison(
        number=number,
        skill_name=metadata.skill_name,
        skill_path=metadata.skill_path,
        grader_model=metadata.analyzer_model,
        timestamp=metadata.timestamp,
        cells=tuple(cells),
        best=best,
        cheapest=cheapest.label if cheapest else None,
        conclusions=(
            *_where_it_helps(cells, "change" if metadata.baseline == OLD_SKILL else "skill"),
            *_what_to_choose(cells, by_label, best, level),
            *_with_against_without(cells, by_label),
        ),
        differing_cases=_differing_cases(benchmarks),
        spent=by_role(Payment(role=role, usage=used) for one in benchmarks for role, used in one.spent.items()),
    )


def _labels(benchmarks: Sequence[Benchmark]) -> list[str]:
    settings = [
        (m.executor_model, m.agent, m.delivery, f"{m.effort or 'default'} effort")
        for m in (benchmark.metadata for benchmark in benchmarks)
    ]
    varying = [place for place, values in enumerate(zip(*settings, strict=True)) if len(set(values)) > 1] or [0]
    labels = [" + ".join(str(setting[place]) for place in varying) for setting in settings]
    return [label if labels.count(label) == 1 else f"{label} ({n})" for n, label in enumerate(labels, 1)]


def _gap(one: Benchmark, other: Benchmark, others_arm: ArmName) -> Lift | None:
    """The arm under test of one cell, minus an arm of another."""
    treated, theirs = one.metadata.treated, {case.id: case for case in other.cases}
    cases = [
        (ArmScores.of(case.arms[treated]), ArmScores.of(theirs[case.id].arms[others_arm]))
        for case in one.cases
        if case.id in theirs and (others_arm == treated or not case.excluded)
    ]
    return lift_of(cases, None, one.metadata.max_epochs)


def _cell(label: str, benchmark: Benchmark, p: float, *, worse: bool) -> Cell:
    metadata, lift = benchmark.metadata, benchmark.lift
    treated = benchmark.run_summary[metadata.treated]
    baseline = benchmark.run_summary[metadata.baseline] if metadata.baseline else None
    return Cell(
        label=label,
        model=metadata.executor_model,
        agent=metadata.agent,
        delivery=metadata.delivery,
        effort=metadata.effort,
        iteration=metadata.iteration,
        complete=benchmark.complete,
        pass_rate=benchmark.pass_rate,
        baseline_pass_rate=baseline.pass_rate.mean if baseline else None,
        lift=lift.mean if lift else None,
        p_value=round(p, 5) if lift else None,
        verdict=statistics.verdict(lift.mean, p) if lift else None,
        time_seconds=treated.time_seconds.mean,
        cost_usd=treated.cost_usd.mean,
        baseline_cost_usd=baseline.cost_usd.mean if baseline else None,
        worse_than_best=worse,
        gates=benchmark.gates,
    )


def _cheapest(cells: Sequence[Cell]) -> Cell | None:
    """A cell with missing runs could be worse than it looks, so it is never the one advised."""
    able = [cell for cell in cells if cell.complete and cell.pass_rate is not None and not cell.worse_than_best]
    if any(cell.cost_usd is None for cell in able):
        return None
    return min(able, key=lambda cell: (cell.cost_usd, -(cell.pass_rate or 0)), default=None)


def _where_it_helps(cells: Sequence[Cell], subject: str) -> Iterator[str]:
    phrases = {"helps": "helps", "hurts": "hurts", "inconclusive": "is inconclusive"}
    clauses = [
        f"{phrase} with {', '.join(named)}"
        for verdict, phrase in phrases.items()
        if (named := [f"{cell.label} ({cell.lift:+z.2f})" for cell in cells if cell.verdict == verdict])
    ]
    if clauses:
        yield f"Allowing for {counted(len(cells), 'cell')}, the {subject} {'; it '.join(clauses)}."
    if incomplete := [cell.label for cell in cells if not cell.complete]:
        yield f"Not every run was graded with {', '.join(incomplete)}."


def _what_to_choose(
    cells: Sequence[Cell], benchmarks: dict[str, Benchmark], best: str | None, level: float
) -> Iterator[str]:
    if best is None:
        yield "No run was graded, so there is nothing to compare."
        return
    top, cheapest = benchmarks[best], _cheapest(cells)
    rate = f"{top.pass_rate:.0%}"
    if cheapest is None:
        why = "the price of a model is unknown" if all(cell.complete for cell in cells) else "runs are missing"
        yield f"The highest pass rate is {rate}, with {best}. No cell can be called the cheapest, because {why}."
    elif cheapest.pass_rate == top.pass_rate:
        yield (
            f"The cheapest cell that is not measurably worse than the best is {cheapest.label}: it has the highest "
            f"pass rate, {rate}, at ${cheapest.cost_usd:.4f} a run."
        )
    else:
        yield (
            f"The cheapest cell that is not measurably worse than the best ({best}, {rate}) is {cheapest.label}: "
            f"{cheapest.pass_rate:.0%} at ${cheapest.cost_usd:.4f} a run."
        )
    runs = [len(rates) for case in top.cases if (rates := case.arms[top.metadata.treated].pass_rates)]
    if not statistics.can_conclude([(n, n) for n in runs], top.metadata.max_epochs, level):
        yield "With so few runs, no cell could be measurably worse than another. Raise --epochs, or add cases."


def _with_against_without(cells: Sequence[Cell], benchmarks: dict[str, Benchmark]) -> Iterator[str]:
    """Whether the cell that is advised, with the skill, matches the most expensive model without it."""
    small, large = _cheapest(cells), max(cells, key=lambda cell: cell.cost_usd or 0)
    if small is None or small.model == large.model or benchmarks[large.label].baseline != WITHOUT_SKILL:
        return
    if gap := _gap(benchmarks[small.label], benchmarks[large.label], WITHOUT_SKILL):
        # The two were picked after the fact, so the test allows for every pair that could have been.
        p = min(gap.p_value * math.comb(len(cells), 2), 1)
        outcomes = {"helps": "beats", "hurts": "falls short of", "inconclusive": "cannot be told apart from"}
        yield (
            f"With the skill, {small.label} {outcomes[statistics.verdict(gap.mean, p)]} {large.label} without it "
            f"({gap.mean:+z.2f}, {naming.p_value(p)})."
        )


def _differing_cases(benchmarks: Sequence[Benchmark]) -> tuple[DifferingCase, ...]:
    means = [{case.id: case.arms[one.metadata.treated].mean for case in one.cases} for one in benchmarks]
    cases = [
        DifferingCase(id=case.id, label=case.label, pass_rates=tuple(of_cell.get(case.id) for of_cell in means))
        for case in benchmarks[0].cases
    ]
    return tuple(sorted(filter(_range, cases), key=_range, reverse=True))


def _range(case: DifferingCase) -> float:
    known = [rate for rate in case.pass_rates if rate is not None]
    return max(known, default=0) - min(known, default=0)
