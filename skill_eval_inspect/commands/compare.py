"""`compare`: one suite under every combination of several models, agents, deliveries or efforts."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod

from skill_eval_inspect.commands.evaluate import evaluate, plan_evaluation, tell_problems
from skill_eval_inspect.commands.publish import publish_comparison
from skill_eval_inspect.config.choices import AgentChoice, Delivery, Effort
from skill_eval_inspect.config.options import EvalOptions
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job, together
from skill_eval_inspect.errors import InputError, SkillEvalError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.providers import check_access, choose_models
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.plan.estimate import ComparisonEstimate, Estimate
from skill_eval_inspect.plan.folders import resume_or_claim
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.workspace import ResultsFolder

MOST_CELLS = 32


@dataclass(frozen=True)
class Choices:
    """The values to compare. Where there are none, every cell has the usual one."""

    models: tuple[str, ...] = ()
    agents: tuple[AgentChoice, ...] = ()
    deliveries: tuple[Delivery, ...] = ()
    efforts: tuple[Effort, ...] = ()


def plan_comparison(config: Config, options: EvalOptions, choices: Choices) -> ComparisonEstimate:
    return ComparisonEstimate.of([estimate for _, estimate in _cells(config, options, choices)])


def compare_choices(
    config: Config, options: EvalOptions, observer: Observer, ledger: Ledger, choices: Choices
) -> Job[Comparison]:
    """Each cell is an ordinary iteration. Every cell is checked before any is run."""
    cells = _cells(config, options, choices)
    for _, estimate in cells:
        check_access(estimate.model)
    check_access(grader := cells[0][1].grader_model)
    tell_problems(config, options, observer)
    observer.say(f"Comparing {len(cells)} cells, all graded by {grader}.")
    folder = resume_or_claim(config.workspace, "compare", options.iteration, resume=options.resume)
    number = int(folder.name.rpartition("-")[2])
    started = _started_cells(config, number)
    if started.keys() - {_setting(estimate) for _, estimate in cells}:
        raise InputError(f"{folder.name} has other cells than these. Give the same flags as before, or drop --resume.")

    def job(cell: EvalOptions, iteration: int | None) -> Job[Benchmark]:
        cell = replace(cell, resume=iteration is not None, iteration=iteration)
        return evaluate(config, cell, observer, ledger, comparison=number)

    outcomes = yield from together(
        [job(cell, started.get(_setting(estimate))) for cell, estimate in cells], all_or_none=True
    )
    comparison = compare_cells(number, [outcome for outcome in outcomes if not isinstance(outcome, SkillEvalError)])
    publish_comparison(folder, comparison)
    return comparison


def _cells(config: Config, options: EvalOptions, choices: Choices) -> list[tuple[EvalOptions, Estimate]]:
    """The options of each different combination, and what it would run."""
    given = choices.models, choices.agents, choices.deliveries, choices.efforts
    if (count := prod(len(set(values)) or 1 for values in given)) > MOST_CELLS:
        raise InputError(
            f"That makes {count} combinations, and `compare` takes at most {MOST_CELLS}. Give fewer values."
        )
    first = replace(options, model=next(iter(choices.models), options.model))
    shared = replace(options, grader_model=choose_models(first, config.models)[1], resume=False, iteration=None)
    cells = {}
    for model, agent, delivery, effort in product(
        dict.fromkeys(choices.models) or [options.model],
        dict.fromkeys(choices.agents) or [options.agent],
        dict.fromkeys(choices.deliveries) or [options.delivery],
        dict.fromkeys(choices.efforts) or [options.effort],
    ):
        cell = replace(shared, model=model, agent=agent, delivery=delivery, effort=effort)
        estimate = plan_evaluation(config, cell)
        cells[_setting(estimate)] = cell, estimate
    if len(cells) < 2:
        raise InputError(
            "There is only one combination, so nothing to compare. "
            "Repeat --model, --agent, --delivery or --effort with different values, or use `skill-eval validate`."
        )
    return list(cells.values())


def _setting(estimate: Estimate) -> tuple[str | None, ...]:
    return estimate.model, estimate.agent, estimate.delivery, estimate.effort


def _started_cells(config: Config, number: int) -> dict[tuple[str | None, ...], int | None]:
    """The iteration of each cell that the comparison already has."""
    found = (it.manifest().metadata for it in ResultsFolder(config.workspace).live() if it.ours)
    return {(m.executor_model, m.agent, m.delivery, m.effort): m.iteration for m in found if m.comparison == number}
