"""`--dry-run`: what a plan would run and stage, and roughly what it would cost."""

from statistics import fmean

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.log import log
from skill_eval_inspect.models.prices import Prices, Tokens
from skill_eval_inspect.plan.arms import Arm
from skill_eval_inspect.plan.plan import Plan
from skill_eval_inspect.plan.specs import AgentWork
from skill_eval_inspect.records.estimates import Estimate
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results.workspace import ResultsFolder

_CALLS_WITH_TOOLS = 8
_TOKENS_PER_TURN = 1200
_OUTPUT_TOKENS = 400
_GRADER_TOKENS = Tokens(6000, 600)


def estimate(plan: Plan, config: Config) -> Estimate:
    metadata, treated, prices = plan.manifest.metadata, plan.arms[0], Prices(config.pricing)
    epochs, works = metadata.max_epochs or metadata.runs_per_configuration, [s.work for s in plan.specs if s.work]
    graded = epochs * sum(s.goal.votes for s in plan.specs if isinstance(s.goal, Rubric) and s.goal.claims)
    fair = sum(not (case.blocked or case.excluded) for case in plan.manifest.cases)
    preferences = 2 * epochs * fair if plan.manifest.prefer else 0
    number, earlier = _earlier_runs(config, treated)
    if earlier:
        calls = fmean(run.agent.calls for run in earlier) * len(works)
        mean_cost = fmean(run.agent.cost_usd or 0 for run in earlier)
        costs = [mean_cost * len(works) if prices.knows(treated.model) else None]
        basis = f"from iteration {number}"
    else:
        guesses = [call for work in works for call in _guessed_calls(work)]
        calls, costs = len(guesses), [prices.charge(treated.model, call) for call in guesses]
        basis = f"a rough guess of {_CALLS_WITH_TOOLS} calls for a run with tools"
    grader_model = plan.grader_model
    grading = prices.charge(grader_model, _GRADER_TOKENS) if graded or preferences else 0.0
    known = grading is not None and None not in costs
    # A preference shows the grader two runs.
    cost = sum(filter(None, costs)) * epochs + (grading or 0) * (graded + 2 * preferences)
    own = (spec for spec in plan.specs if spec.id.arm == treated.name)
    return Estimate(
        skill_name=metadata.skill_name,
        model=treated.model,
        grader_model=grader_model,
        agent=treated.agent,
        delivery=treated.delivery,
        effort=treated.effort,
        arms=metadata.arms,
        cases=len(works) // len(plan.arms),
        epochs=epochs,
        runs=len(works) * epochs,
        agent_calls=round(calls * epochs),
        grader_calls=graded + preferences,
        cost_usd=cost if known else None,
        basis=basis,
        staged=tuple(sorted(treated.files)),
        fixtures={str(spec.case_id): tuple(spec.work.fixtures) for spec in own if spec.work and spec.work.fixtures},
        blocked=tuple(case.blocked for case in plan.manifest.cases if case.blocked),
        excluded={str(case.id): case.excluded for case in plan.manifest.cases if case.excluded},
    )


def _earlier_runs(config: Config, arm: Arm) -> tuple[int | None, list[RunRecord]]:
    """The newest iteration with this model and agent, and its runs whose usage is known."""
    for iteration in reversed(ResultsFolder(config.workspace).live()):
        try:
            manifest, records = iteration.read()
        except InputError as error:
            log.info("iteration not used for the estimate", error=str(error))
            continue
        measured = [record for record in records if not record.error and record.agent.tokens]
        if measured and (manifest.metadata.executor_model, manifest.metadata.agent) == (arm.model, arm.agent):
            return iteration.number, measured
    return None, []


def _guessed_calls(work: AgentWork) -> list[Tokens]:
    """The tokens of each call of one run. Each reads what came before it from the cache."""
    given = work.input
    opening = (len(given.prompt) + sum(len(skill.body) for skill in given.skills)) // 4 + given.adapter.prompt_tokens
    calls = min(work.limits.turns, (_CALLS_WITH_TOOLS if given.tools else 1) + len(given.turns))
    later = (Tokens(_TOKENS_PER_TURN, _OUTPUT_TOKENS, opening + n * _TOKENS_PER_TURN) for n in range(calls - 1))
    return [Tokens(opening, _OUTPUT_TOKENS), *later]
