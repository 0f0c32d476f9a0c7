"""`trigger` and `tune`."""

from typing import Annotated

from skill_eval_inspect.cli.flags import RUN, Skills, TriggerFlags, flag
from skill_eval_inspect.errors import InputError

_DEFAULTS = TriggerFlags()


def trigger(
    *skills: Skills,
    flags: TriggerFlags = _DEFAULTS,
    generate: Annotated[bool, flag(RUN, "Draft 20 queries for you to review, and probe nothing.")] = False,
) -> int:
    """Measure whether the agent loads the skill when it should, and only then.

    Each query goes to a fresh agent 3 times.

    Example: skill-eval trigger skills/create-pr --neighbors skills
    """
    from skill_eval_inspect.cli.batch import for_each, without_runs
    from skill_eval_inspect.commands.trigger import generate_queries, measure_triggering, plan_trigger

    if flags.dry_run and generate:
        raise InputError(
            "--dry-run counts probes, and --generate sends none: it asks one question. Drop one of the two."
        )
    if flags.dry_run:
        return for_each(skills, flags, without_runs(plan_trigger), needs="triggers")
    if generate:
        return for_each(skills, flags, generate_queries, needs=None)
    return for_each(skills, flags, measure_triggering, needs="triggers")


def tune(
    *skills: Skills,
    flags: TriggerFlags = _DEFAULTS,
    rounds: Annotated[int, flag(RUN, "The most rounds of new descriptions; 5 by default.")] = 5,
    apply: Annotated[bool, flag(RUN, "Write the winner into SKILL.md; with --iter N, that of tune-N.")] = False,
) -> int:
    """Search for a description that triggers better, and show the old and the new.

    Example: skill-eval tune skills/create-pr --max-cost 5
    """
    from skill_eval_inspect.cli.batch import for_each, without_runs
    from skill_eval_inspect.commands.tune import plan_tune, tune_description

    make_job = without_runs(plan_tune) if flags.dry_run else tune_description
    return for_each(skills, flags, make_job, needs="triggers", rounds=rounds, apply=apply)
