"""`iterate`, `validate`, `run`, `compare` and `grade`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from skill_eval_inspect.cli.flags import GATES, RUN, CompareFlags, EvalFlags, GradingFlags, Skills, flag
from skill_eval_inspect.errors import InputError

_EVAL_DEFAULTS = EvalFlags()
_COMPARE_DEFAULTS = CompareFlags()
_GRADING_DEFAULTS = GradingFlags()


def iterate(*skills: Skills, flags: EvalFlags = _EVAL_DEFAULTS) -> int:
    """Try the skill quickly: the small model, no baseline, 1 epoch.

    Example: skill-eval iterate skills/create-pr --case 2
    """
    return _evaluate(skills, flags, tier="small", baseline=False, epochs=1)


def validate(
    *skills: Skills,
    flags: EvalFlags = _EVAL_DEFAULTS,
    record: Annotated[bool, flag(GATES, "Write the score into the suite and PERFORMANCE.md.")] = False,
) -> int:
    """Measure what the skill adds: the large model, with and without it, 3 epochs.

    Example: skill-eval validate skills/create-pr --min-lift 0.1
    """
    return _evaluate(skills, flags, record=record)


def run(
    *skills: Skills,
    flags: EvalFlags = _EVAL_DEFAULTS,
    no_baseline: Annotated[bool, flag(RUN, "Run only the arm with the skill.")] = False,
    grade_only: Annotated[bool, flag(RUN, "Run no agent; the same as `grade`.")] = False,
) -> int:
    """Run the suite once: the large model, with and without the skill, 1 epoch.

    Example: skill-eval run skills/create-pr --against main
    """
    if grade_only and flags.dry_run:
        raise InputError("--dry-run estimates the agent's runs, and --grade-only makes none. Drop one of the two.")
    if grade_only:
        return grade(*skills, flags=flags)
    return _evaluate(skills, flags, baseline=not no_baseline, epochs=1)


def compare(*skills: Skills, flags: CompareFlags = _COMPARE_DEFAULTS) -> int:
    """Validate the skill under several models, agents, deliveries or efforts, side by side.

    Every combination is run at once, under one budget and one grader. --iter is the number of the comparison.

    Example: skill-eval compare skills/create-pr --model claude-sonnet-5-6 --model claude-haiku-5-5
    """
    from skill_eval_inspect.cli.batch import for_each, without_runs
    from skill_eval_inspect.commands import compare as command

    choices = command.Choices(flags.models, flags.agents, flags.deliveries, flags.efforts)
    if flags.dry_run:
        return for_each(skills, flags, without_runs(partial(command.plan_comparison, choices=choices)))
    return for_each(skills, flags, partial(command.compare_choices, choices=choices))


def grade(
    *skills: Skills,
    flags: GradingFlags = _GRADING_DEFAULTS,
    calibrate: Annotated[bool, flag(RUN, "Score the grader against your verdicts in feedback.json.")] = False,
) -> int:
    """Score stored runs against today's assertions, without running the agent.

    Example: skill-eval grade skills/create-pr --iter 3
    """
    from skill_eval_inspect.cli.batch import for_each
    from skill_eval_inspect.commands.grade import calibrate_grader, grade_again

    return for_each(skills, flags, calibrate_grader if calibrate else grade_again)


def _evaluate(skills: Sequence[Path], flags: EvalFlags, **defaults: Any) -> int:
    from skill_eval_inspect.cli.batch import for_each, without_runs
    from skill_eval_inspect.commands.evaluate import evaluate_for_ci, plan_evaluation

    return for_each(skills, flags, without_runs(plan_evaluation) if flags.dry_run else evaluate_for_ci, **defaults)
