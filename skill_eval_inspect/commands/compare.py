"""`compare`: one suite under every combination of several models, agents, deliveries or efforts."""

from dataclasses import dataclass, replace
from itertools import product
from math import prod
from pathlib import Path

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
from skill_eval_inspect.plan.folders import folder_to_resume, resume_or_claim
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.records.estimates import ComparisonEstimate, Estimate
from skill_eval_inspect.results.archive import stored_benchmark
from skill_eval_inspect.results.comparing import compare_cells
from skill_eval_inspect.results.history import visible_folder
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
    cells = _cells(config, options, choices)
    if folder := folder_to_resume(config.workspace, "compare", options.iteration, resume=options.resume):
        _started_cells(config, folder, cells)
    return ComparisonEstimate.of([estimate for _, estimate in cells])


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
    number, started = _number(folder), _started_cells(config, folder, cells) if options.resume else {}

    def job(cell: EvalOptions, iteration: int | None) -> Job[Benchmark]:
        cell = replace(cell, resume=iteration is not None, iteration=iteration)
        return evaluate(config, cell, observer, ledger, comparison=number)

    jobs = [job(cell, started.get(_setting(estimate))) for cell, estimate in cells]
    try:
        outcomes = yield from together(jobs, all_or_none=True)
    except KeyboardInterrupt:
        # Each cell has written what it finished.
        if finished := _stored_cells(config, number):
            publish_comparison(folder, compare_cells(number, finished))
        raise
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


def _number(folder: Path) -> int:
    return int(folder.name.rpartition("-")[2])


def _started_cells(
    config: Config, folder: Path, cells: list[tuple[EvalOptions, Estimate]]
) -> dict[tuple[str | None, ...], int | None]:
    """The iteration of each cell that the comparison already has. Refuses one that cannot be resumed with `cells`."""
    workspace, number = ResultsFolder(config.workspace), _number(folder)
    live = [m for it in workspace.live() if it.ours and (m := it.manifest().metadata).comparison == number]
    if {cell.metadata.iteration for cell in _stored_cells(config, number)} - {m.iteration for m in live}:
        raise InputError(f"{folder.name} cannot be resumed, because its iterations are archived. Drop --resume.")
    started: dict[tuple[str | None, ...], int | None]
    started = {(m.executor_model, m.agent, m.delivery, m.effort): m.iteration for m in live}
    if started.keys() - {_setting(estimate) for _, estimate in cells}:
        raise InputError(f"{folder.name} has other cells than these. Give the same flags as before, or drop --resume.")
    return started


def _stored_cells(config: Config, number: int) -> list[Benchmark]:
    """The benchmarks of a comparison's iterations, live or archived."""
    workspace = ResultsFolder(config.workspace)
    stored = (stored_benchmark(visible_folder(workspace, iteration)) for iteration in workspace.numbers())
    return [benchmark for benchmark in stored if benchmark and benchmark.metadata.comparison == number]
