"""The functions of the Python API. Each runs one command's job for one skill."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from skill_eval_inspect.commands.compare import Choices, compare_choices
from skill_eval_inspect.commands.evaluate import evaluate, plan_evaluation
from skill_eval_inspect.commands.grade import calibrate_grader, grade_again
from skill_eval_inspect.commands.trigger import measure_triggering
from skill_eval_inspect.commands.tune import tune_description
from skill_eval_inspect.config.choices import AgentChoice, Delivery, Effort
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.engine.jobs import Job, R
from skill_eval_inspect.engine.runner import Runner
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.records.estimates import Estimate
from skill_eval_inspect.records.triggers import TriggerResult, TuneResult
from skill_eval_inspect.results.calibration import Calibration
from skill_eval_inspect.suite.loading import load_config

SkillOrPath = Config | str | Path

_DEFAULTS = Options()
_SILENT = Observer()


def run_suite(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> Benchmark:
    """Runs an iteration, writes it under the workspace, and returns its benchmark.

    Raises a SkillEvalError, with nothing run, for bad input or a missing prerequisite. A failed gate or an errored run
    raises nothing: see `Benchmark.exit_code`. Pass one `ledger` to several calls to keep them under one budget.
    """
    return _run(evaluate, skill, options, observer, ledger)


@command_environment()
def dry_run(skill: SkillOrPath = ".", options: Options = _DEFAULTS) -> Estimate:
    """What `run_suite` would do. It needs no Docker, calls no model and writes nothing."""
    return plan_evaluation(_config_of(skill), options)


def compare(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    models: Sequence[str] = (),
    agents: Sequence[AgentChoice] = (),
    deliveries: Sequence[Delivery] = (),
    efforts: Sequence[Effort] = (),
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> Comparison:
    """Runs an iteration for every combination of the values given, all at once and with one grader."""
    choices = Choices(tuple(models), tuple(agents), tuple(deliveries), tuple(efforts))
    return _run(partial(compare_choices, choices=choices), skill, options, observer, ledger)


def grade(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> Benchmark:
    """Scores the stored runs of `options.iteration`, or of the newest, against today's assertions."""
    return _run(grade_again, skill, options, observer, ledger)


def calibrate(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> Calibration:
    """Scores the grader against the verdicts in the iteration's feedback.json."""
    return _run(calibrate_grader, skill, options, observer, ledger)


def trigger(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> TriggerResult:
    """Probes each trigger query `options.epochs` times."""
    return _run(measure_triggering, skill, options, observer, ledger)


def tune(
    skill: SkillOrPath = ".",
    options: Options = _DEFAULTS,
    *,
    observer: Observer = _SILENT,
    ledger: Ledger | None = None,
) -> TuneResult:
    """Searches for a better description. SKILL.md changes only under `options.apply`."""
    return _run(tune_description, skill, options, observer, ledger)


def _run(
    command: Callable[[Config, Options, Observer, Ledger], Job[R]],
    skill: SkillOrPath,
    options: Options,
    observer: Observer,
    ledger: Ledger | None,
) -> R:
    runner = Runner(options, observer, ledger)
    return runner.run(command(_config_of(skill), options, observer, runner.ledger))


def _config_of(skill: SkillOrPath) -> Config:
    return skill if isinstance(skill, Config) else load_config(skill)
