"""The library's verbs for suites. Each loads the engine only once its input has been read and found good."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.lint import problems_of
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.providers import check_access
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.results.archive import opened
from skill_eval_inspect.results.calibration import Calibration
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.running.estimate import Estimate, estimate
from skill_eval_inspect.running.plan import planned
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite

if TYPE_CHECKING:
    from skill_eval_inspect.commands.grade import Regrade

Skill = Config | str | Path

_DEFAULTS = Options()
_SILENT = Observer()


@command_environment()
def run_suite(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> Benchmark:
    """Runs an iteration, writes it under the workspace, and returns its benchmark.

    Raises a SkillEvalError, with nothing run, for bad input or a missing prerequisite. A failed gate or an errored run
    raises nothing: see `Benchmark.exit_code`. Pass one `ledger` to several calls to keep them under one budget.
    """
    config = config_of(skill)
    subject, suite = load_subject(config), load_suite(config)
    observer.problems(problems_of(config, subject, suite))
    with planned(config, subject, suite, options) as plan:
        for model in (plan.model, plan.grader_model):
            check_access(model)
        from skill_eval_inspect.commands.evaluate import run_plan

        return run_plan(plan, ledger or Ledger(options.max_cost), observer)


@command_environment()
def dry_run(skill: Skill = ".", options: Options = _DEFAULTS) -> Estimate:
    """What `run_suite` would do. It needs no Docker, calls no model and writes nothing."""
    config = config_of(skill)
    with planned(config, load_subject(config), load_suite(config), options) as plan:
        return estimate(plan)


def grade(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> Benchmark:
    """Scores the stored runs of `options.iteration`, or of the newest, against today's assertions."""
    with _regrade(config_of(skill), options, observer, ledger) as regrade:
        return regrade.grade()


def calibrate(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> Calibration:
    """Scores the grader against the verdicts in the iteration's feedback.json."""
    with _regrade(config_of(skill), options, observer, ledger) as regrade:
        return regrade.calibrate()


def config_of(skill: Skill) -> Config:
    return skill if isinstance(skill, Config) else load_config(skill)


@contextmanager
def _regrade(config: Config, options: Options, observer: Observer, ledger: Ledger | None) -> Iterator["Regrade"]:
    suite, workspace = load_suite(config), ResultsFolder(config.workspace)
    number = workspace.find(options.iteration)
    with command_environment(), opened(workspace, number, write=True) as iteration, iteration.locked():
        from skill_eval_inspect.commands.grade import Regrade

        yield Regrade(iteration, config, suite, options, ledger or Ledger(options.max_cost), observer)
