"""The library's verbs. Each imports the engine only once its input has been read and found good."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.results.archive import opened
from skill_eval_inspect.results.benchmark import Benchmark
from skill_eval_inspect.results.calibration import Calibration
from skill_eval_inspect.results.workspace import Workspace
from skill_eval_inspect.running.estimate import Estimate, estimate
from skill_eval_inspect.running.ledger import Ledger
from skill_eval_inspect.running.models import check_access, model_environment
from skill_eval_inspect.running.options import Options
from skill_eval_inspect.running.plan import planned
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.config import Config, Gates
from skill_eval_inspect.suite.lint import problems_of
from skill_eval_inspect.suite.loading import load_config, load_subject, load_suite

if TYPE_CHECKING:
    from skill_eval_inspect.running.grade_run import Regrade

__all__ = [
    "Benchmark",
    "Config",
    "Gates",
    "Ledger",
    "Observer",
    "Options",
    "SkillEvalError",
    "Suite",
    "calibrate",
    "dry_run",
    "grade",
    "load_config",
    "load_suite",
    "run_suite",
]

Skill = Config | str | Path


def run_suite(
    skill: Skill = ".",
    options: Options | None = None,
    *,
    suite: Suite | None = None,
    observer: Observer | None = None,
    ledger: Ledger | None = None,
) -> Benchmark:
    """Runs an iteration, writes it under the workspace, and returns its benchmark.

    Raises a SkillEvalError, with nothing run, for bad input or a missing prerequisite. A failed gate or an errored run
    raises nothing: see `Benchmark.exit_code`. Pass one `ledger` to several calls to keep them under one budget.
    """
    config, options, observer = _config(skill), options or Options(), observer or Observer()
    subject, suite = load_subject(config), suite or load_suite(config)
    observer.problems(problems_of(config, subject, suite))
    with model_environment(), planned(config, subject, suite, options) as plan:
        for model in (plan.model, plan.grader_model):
            check_access(model)
        from skill_eval_inspect.running.suite_run import run_plan

        return run_plan(plan, ledger or Ledger(options.max_cost), observer)


def dry_run(skill: Skill = ".", options: Options | None = None) -> Estimate:
    """What `run_suite` would do. Needs neither Docker nor a key, and writes nothing."""
    config = _config(skill)
    with model_environment(), planned(config, load_subject(config), load_suite(config), options or Options()) as plan:
        return estimate(plan)


def grade(
    skill: Skill = ".",
    options: Options | None = None,
    *,
    observer: Observer | None = None,
    ledger: Ledger | None = None,
) -> Benchmark:
    """Scores the stored runs of `options.iteration`, or of the newest, against today's assertions."""
    with _regrade(skill, options, observer, ledger) as (regrade, workspace):
        return regrade.grade(workspace)


def calibrate(
    skill: Skill = ".",
    options: Options | None = None,
    *,
    observer: Observer | None = None,
    ledger: Ledger | None = None,
) -> Calibration:
    """Scores the grader against the verdicts in the iteration's feedback.json."""
    with _regrade(skill, options, observer, ledger) as (regrade, _):
        return regrade.calibrate()


@contextmanager
def _regrade(
    skill: Skill, options: Options | None, observer: Observer | None, ledger: Ledger | None
) -> Iterator[tuple["Regrade", Workspace]]:
    config, options = _config(skill), options or Options()
    suite, workspace = load_suite(config), Workspace(config.workspace)
    with model_environment(), opened(workspace, workspace.find(options.iteration), write=True) as iteration:
        from skill_eval_inspect.running.grade_run import Regrade

        with iteration.locked():
            ledger = ledger or Ledger(options.max_cost)
            yield Regrade(iteration, config, suite, options, ledger, observer or Observer()), workspace


def _config(skill: Skill) -> Config:
    return skill if isinstance(skill, Config) else load_config(skill)
