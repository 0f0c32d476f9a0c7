"""The tables that the HTML and Markdown reports share."""

from collections.abc import Callable
from typing import NamedTuple

from skill_eval_inspect.records.benchmark import ArmSummary, Benchmark, CaseResult
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.reports import wording
from skill_eval_inspect.text.counting import counted


class Figure(NamedTuple):
    name: str
    arms: list[str]
    difference: str
    """Paired by case, so it need not be the difference of the two means beside it."""


def figures(benchmark: Benchmark) -> list[Figure]:
    added = benchmark.overhead

    def row(name: str, of_arm: Callable[[ArmSummary], str], difference: str | None) -> Figure:
        arms = [of_arm(benchmark.run_summary[arm]) for arm in benchmark.metadata.arms]
        return Figure(name, arms, difference or wording.UNKNOWN)

    lift = wording.points(benchmark.lift.mean) if benchmark.lift else None
    seconds, tokens, cost = (added.seconds, added.tokens, added.cost_usd) if added else (None, None, None)
    return [
        row("Pass rate", lambda arm: wording.rate_with_spread(arm.pass_rate), lift),
        row("Time per run", lambda arm: wording.seconds(arm.time_seconds.mean), _signed(wording.seconds, seconds)),
        row("Tokens per run", lambda arm: wording.tokens(arm.tokens.mean), _signed(wording.tokens, tokens)),
        row("Cost per run", lambda arm: wording.dollars(arm.cost_usd.mean), _signed(wording.dollars, cost)),
    ]


def score(case: CaseResult, benchmark: Benchmark) -> float | None:
    """What cases are ranked by: the lift, or with no baseline the pass rate."""
    return case.lift if len(benchmark.metadata.arms) > 1 else case.arms[benchmark.metadata.arms[0]].mean


def worst_first(benchmark: Benchmark) -> list[CaseResult]:
    """Cases with no score come last."""
    return sorted(benchmark.cases, key=lambda case: 2 if (value := score(case, benchmark)) is None else value)


def setting(benchmark: Benchmark) -> dict[str, str]:
    """What was run, leaving out what is not known."""
    metadata = benchmark.metadata
    facts = {
        "Model": metadata.executor_model,
        "Grader": metadata.analyzer_model,
        "Agent": metadata.agent,
        "Delivery": metadata.delivery,
        "Against": metadata.against,
        "Cases": str(len(benchmark.cases)),
        "Epochs": str(metadata.runs_per_configuration),
    }
    return {name: value for name, value in facts.items() if value}


def spending(spent: dict[str, Usage]) -> str:
    parts = [
        f"{role} {wording.dollars(used.cost_usd)} in {counted(used.calls, 'call')}" for role, used in spent.items()
    ]
    return f"Spent: {', '.join(parts)}." if any(used.calls for used in spent.values()) else ""


def _signed(form: Callable[[float], str], value: float | None) -> str | None:
    return None if value is None else ("-" if value < 0 else "+") + form(abs(value))
