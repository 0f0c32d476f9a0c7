"""`trigger` and `tune`."""

from typing import Annotated

from skill_eval_inspect.cli.flags import RUN, Skills, TriggerFlags, flag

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
    from skill_eval_inspect.cli.batch import for_each
    from skill_eval_inspect.triggering import verbs

    if flags.dry_run:
        return for_each(skills, flags, lambda job: verbs.plan_trigger(job.config, job.options), needs="triggers")
    if generate:
        return for_each(skills, flags, lambda job: job.call(verbs.generate_queries), needs=None)
    return for_each(skills, flags, lambda job: job.call(verbs.trigger), needs="triggers")


def tune(
    *skills: Skills,
    flags: TriggerFlags = _DEFAULTS,
    rounds: Annotated[int, flag(RUN, "The most rounds of new descriptions; 5 by default.")] = 5,
    apply: Annotated[bool, flag(RUN, "Write a confirmed winner into SKILL.md, changing nothing else.")] = False,
) -> int:
    """Search for a description that triggers better, and show it as a diff.

    Example: skill-eval tune skills/create-pr --max-cost 5 --apply
    """
    from skill_eval_inspect.cli.batch import for_each
    from skill_eval_inspect.triggering import verbs

    if flags.dry_run:
        return for_each(
            skills, flags, lambda job: verbs.plan_tune(job.config, job.options), needs="triggers", rounds=rounds
        )
    return for_each(skills, flags, lambda job: job.call(verbs.tune), needs="triggers", rounds=rounds, apply=apply)
