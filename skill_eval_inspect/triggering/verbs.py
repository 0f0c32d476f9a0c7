"""The library's verbs for triggering. Their arguments are those of `run_suite`."""

from skill_eval_inspect.commands.verbs import Skill, config_of
from skill_eval_inspect.config.options import Options
from skill_eval_inspect.models.environment import command_environment
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.observer import Observer
from skill_eval_inspect.records.triggers import Drafted, ProbePlan, TriggerResult, TuneResult
from skill_eval_inspect.suite.loading import load_triggers
from skill_eval_inspect.triggering.measuring import generate, measure, plan_probes
from skill_eval_inspect.triggering.preparation import trigger_setting
from skill_eval_inspect.triggering.tuning import Tuning

_DEFAULTS = Options()
_SILENT = Observer()


@command_environment()
def trigger(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> TriggerResult:
    """Probes each trigger query `options.epochs` times."""
    setting = trigger_setting(config_of(skill), options)
    triggers = load_triggers(setting.config)
    observer.problems(triggers.problems)
    return measure(setting, triggers, ledger or Ledger(options.max_cost), observer)


@command_environment()
def tune(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> TuneResult:
    """Searches for a better description. SKILL.md changes only under `options.apply`."""
    setting = trigger_setting(config_of(skill), options)
    return Tuning(setting, load_triggers(setting.config)).run(ledger or Ledger(options.max_cost), observer)


@command_environment()
def generate_queries(
    skill: Skill = ".", options: Options = _DEFAULTS, *, observer: Observer = _SILENT, ledger: Ledger | None = None
) -> Drafted:
    return generate(trigger_setting(config_of(skill), options), ledger or Ledger(options.max_cost), observer)


@command_environment()
def plan_trigger(skill: Skill, options: Options) -> ProbePlan:
    setting = trigger_setting(config_of(skill), options)
    return plan_probes(setting, len(load_triggers(setting.config).queries) * options.epochs)


@command_environment()
def plan_tune(skill: Skill, options: Options) -> ProbePlan:
    setting = trigger_setting(config_of(skill), options)
    return Tuning(setting, load_triggers(setting.config)).plan
