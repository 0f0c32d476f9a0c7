"""`--dry-run`: what a plan would run and stage, and roughly what it would cost."""

from contextlib import suppress
from statistics import fmean
from typing import ClassVar

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.running.plan import Plan
from skill_eval_inspect.suite.cases import Case

_CALLS_WITH_TOOLS = 8
_TOKENS_PER_TURN = 1200
_OUTPUT_TOKENS = 400
_GRADER_TOKENS = Tokens(6000, 600)


class Estimate(Frozen):
    skill_name: str
    model: str
    grader_model: str
    agent: str
    delivery: str
    arms: tuple[ArmName, ...]
    cases: int
    epochs: int
    runs: int
    """Before any baseline run is reused."""
    agent_calls: int
    grader_calls: int
    cost_usd: float | None
    basis: str
    staged: tuple[str, ...]
    """The skill's files that go into the sandbox."""
    fixtures: dict[str, tuple[str, ...]]
    blocked: tuple[str, ...]
    exit_code: ClassVar[int] = 0


def estimate(plan: Plan) -> Estimate:
    epochs, prices = plan.options.epochs, Prices(plan.config.pricing)
    runs = [(case, arm) for case in plan.runnable for arm in plan.kits]
    graded = sum(any(isinstance(a, Claim) for a in case.assertions) for case, _ in runs) * epochs * plan.options.votes
    number, earlier = _earlier_runs(plan)
    if earlier:
        calls = fmean(run.agent.calls for run in earlier) * len(runs)
        costs = [fmean(run.agent.cost_usd or 0 for run in earlier) * len(runs) if prices.knows(plan.model) else None]
    else:
        guesses = [_guess(plan, case, arm) for case, arm in runs]
        calls, costs = sum(map(len, guesses)), [prices.charge(plan.model, call) for run in guesses for call in run]
    grading = prices.charge(plan.grader_model, _GRADER_TOKENS) if graded else 0.0
    known = grading is not None and None not in costs
    return Estimate(
        skill_name=plan.subject.name,
        model=plan.model,
        grader_model=plan.grader_model,
        agent=plan.agent,
        delivery=plan.delivery,
        arms=tuple(plan.kits),
        cases=len(plan.runnable),
        epochs=epochs,
        runs=len(runs) * epochs,
        agent_calls=round(calls * epochs),
        grader_calls=graded,
        cost_usd=sum(cost or 0 for cost in costs) * epochs + (grading or 0) * graded if known else None,
        basis=f"from iteration {number}"
        if earlier
        else f"a rough guess of {_CALLS_WITH_TOOLS} calls for a run with tools",
        staged=tuple(sorted(plan.kits["with_skill"].files)),
        fixtures={str(case.id): tuple(plan.fixtures(case, "with_skill")) for case in plan.runnable if case.fixtures},
        blocked=tuple(case.blocked for case in plan.cases if case.blocked),
    )


def _earlier_runs(plan: Plan) -> tuple[int | None, list[RunRecord]]:
    for iteration in reversed(ResultsFolder(plan.config.workspace).live()):
        with suppress(InputError):
            manifest, records = iteration.read()
            measured = [record for record in records if not record.error and record.agent.tokens]
            if measured and (manifest.metadata.executor_model, manifest.metadata.agent) == (plan.model, plan.agent):
                return iteration.number, measured
    return None, []


def _guess(plan: Plan, case: Case, arm: ArmName) -> list[Tokens]:
    """Each call reads what came before it from the cache."""
    text = len(case.prompt) + sum(len(skill.body) for skill in plan.kits[arm].skills)
    opening = text // 4 + (800 if plan.agent == "builtin" else 20_000)
    calls = min(case.limits.turns, (_CALLS_WITH_TOOLS if plan.tools(case) else 1) + len(case.turns))
    later = (Tokens(_TOKENS_PER_TURN, _OUTPUT_TOKENS, opening + n * _TOKENS_PER_TURN) for n in range(calls - 1))
    return [Tokens(opening, _OUTPUT_TOKENS), *later]
