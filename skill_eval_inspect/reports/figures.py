"""The figures and the order of cases that the terminal, the page and the Markdown report share."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

from skill_eval_inspect.records.benchmark import ArmSummary, Benchmark, CaseResult
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.wording import dollars, seconds, signed, tokens
from skill_eval_inspect.results.naming import arm_name
from skill_eval_inspect.text.counting import counted


class Figure(NamedTuple):
    name: str
    arms: list[str]
    difference: str
    """Paired by case, so it need not be the difference of the two means beside it."""


def arm_headings(benchmark: Benchmark) -> list[str]:
    return [wording.capitalized(arm_name(benchmark.metadata, arm)) for arm in benchmark.metadata.arms]


def figures(benchmark: Benchmark) -> list[Figure]:
    """The rows of the table under the verdict."""
    arms, added = benchmark.metadata.arms, benchmark.overhead

    def means(name: str, form: Callable[[float | None], str], mean: Callable[[ArmSummary], float | None]) -> Figure:
        return Figure(name, [form(mean(benchmark.run_summary[arm])) for arm in arms], wording.UNKNOWN)

    rates = [wording.rate_with_spread(benchmark.run_summary[a].pass_rate, benchmark.counts[a].graded) for a in arms]
    rows = [
        means("Time per run", seconds, lambda arm: arm.time_seconds.mean),
        means("Tokens per run", tokens, lambda arm: arm.tokens.mean),
        means("Cost per run", dollars, lambda arm: arm.cost_usd.mean),
    ]
    if added:
        overhead = signed(seconds, added.seconds), signed(tokens, added.tokens), signed(dollars, added.cost_usd)
        rows = [row._replace(difference=difference) for row, difference in zip(rows, overhead, strict=True)]
        by_cache = {"cold": signed(dollars, added.cold_cost_usd), "warm": signed(dollars, added.warm_cost_usd)}
        if by_cache["cold"] != by_cache["warm"]:
            rows += [Figure(f"Cost, {cache} prompt cache", [""] * len(arms), cost) for cache, cost in by_cache.items()]
    return [Figure("Pass rate", rates, wording.points(benchmark.lift.mean if benchmark.lift else None)), *rows]


def run_counts(benchmark: Benchmark, arm: ArmName) -> list[str]:
    """How many of an arm's runs were graded, and then what became of the others."""
    counts = benchmark.counts[arm]
    others = {
        "errored": counts.errored,
        "ungraded": counts.ungraded,
        "for review": counts.review,
        "not run": counts.not_run,
        "reused": sum(run.reused for run in benchmark.runs if run.configuration == arm),
    }
    return [f"{counts.graded} of {counts.planned} graded", *(f"{n} {what}" for what, n in others.items() if n)]


def score(case: CaseResult, benchmark: Benchmark) -> float | None:
    """A case's lift, or its pass rate where there is no baseline. None if it has neither, or is excluded."""
    if not benchmark.metadata.baseline:
        return case.arms[benchmark.metadata.treated].mean
    return None if case.excluded else case.lift


def case_lift(case: CaseResult) -> str:
    return "excluded" if case.excluded else wording.points(case.lift)


def worst_first(benchmark: Benchmark) -> list[CaseResult]:
    """Cases that the skill hurts, then by the pass rate with the skill, then by the lift. Ungraded ones come last."""

    def rank(case: CaseResult) -> tuple[float, float, float]:
        rate, lift = case.arms[benchmark.metadata.treated].mean, score(case, benchmark) or 0
        return min(lift, 0), inf if rate is None else rate, lift

    return sorted(benchmark.cases, key=rank)


def by_score(benchmark: Benchmark) -> list[CaseResult]:
    return sorted(benchmark.cases, key=lambda case: inf if (value := score(case, benchmark)) is None else value)


def setting(benchmark: Benchmark) -> dict[str, str]:
    """What was run, leaving out what is not known."""
    metadata, epochs = benchmark.metadata, str(benchmark.metadata.runs_per_configuration)
    facts = {
        "Model": metadata.executor_model,
        "Grader": metadata.analyzer_model,
        "Agent": metadata.agent,
        "Delivery": metadata.delivery,
        "Effort": metadata.effort,
        "Against": metadata.against,
        "Cases": str(len(benchmark.cases)),
        "Epochs": epochs if metadata.max_epochs is None else f"{epochs} of at most {metadata.max_epochs}",
    }
    return {name: value for name, value in facts.items() if value}


def spending(spent: dict[str, Usage]) -> str:
    parts = [f"{role} {dollars(used.cost_usd)} in {counted(used.calls, 'call')}" for role, used in spent.items()]
    return f"Spent: {', '.join(parts)}." if any(used.calls for used in spent.values()) else ""
