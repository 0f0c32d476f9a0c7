"""A skill's suite for plain Inspect:

inspect eval tasks/skill.py -T skill=PATH --model anthropic/claude-haiku-5-5 --log-dir logs
skill-eval report logs
"""

from inspect_ai import Task, task

from skill_eval_inspect.commands.plain_inspect import plain_task


@task
def skill(
    skill: str = ".",
    case: str | int | list[str | int] | None = None,
    baseline: bool = True,
    agent: str | None = None,
    delivery: str | None = None,
    allow_build: bool = False,
) -> Task:
    """The first case's task, which adds those of the others to the eval."""
    cases = case if isinstance(case, list) else [] if case is None else [case]
    chosen = {"baseline": baseline, "agent": agent, "delivery": delivery, "allow_build": allow_build}
    return plain_task(skill, cases=tuple(map(str, cases)), **chosen)
