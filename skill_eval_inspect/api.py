"""The public API, which the package itself re-exports."""

from skill_eval_inspect.commands.verbs import calibrate, compare, dry_run, grade, run_suite, trigger, tune
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import SkillEvalError
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.loading import load_config, load_suite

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
    "compare",
    "dry_run",
    "grade",
    "load_config",
    "load_suite",
    "run_suite",
    "trigger",
    "tune",
]
