"""`init`, `lint` and `audit`: the commands for writing a suite."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from skill_eval_inspect.cli.flags import INPUT, MODEL, RUN, SandboxFlags, Skills, flag

if TYPE_CHECKING:
    from skill_eval_inspect.lint import LintReport

_DEFAULTS = SandboxFlags()


def lint(
    *skills: Annotated[Path, Parameter(name="SKILL")],
    suite: Path | None = None,
    triggers: Path | None = None,
    changed: str | None = None,
    json: Annotated[bool, Parameter(negative=())] = False,
) -> int:
    """Check a skill and its suite without calling a model.

    Exits 1 if there is an error; warnings alone exit 0.

    Example: skill-eval lint skills/create-pr

    Parameters
    ----------
    skills
        Skill folders, or a folder of skills. The current folder by default.
    suite
        The suite's file or folder, in place of the one found under evals/.
    triggers
        The file of trigger queries, in place of the one found under evals/.
    changed
        Only the skills that differ from this git ref.
    json
        Print what was read and the problems as JSON; a list of those for several skills.
    """
    from json import dumps

    from skill_eval_inspect.lint import lint_folders
    from skill_eval_inspect.selection.discovery import skill_folders

    folders = skill_folders(skills)
    reports = lint_folders(folders, suite=suite, triggers=triggers, changed=changed)
    if json:
        documents = [report.document for report in reports]
        alone = changed is None and len(skills) <= 1 and folders == list(skills or [Path()])
        print(dumps(documents[0] if alone else documents, indent=2))
    else:
        print("\n\n".join(map(_described, reports)) or "No skill has changed.")
    return int(any(report.errors for report in reports))


def init(
    *skills: Skills,
    generate: Annotated[bool, flag(RUN, "Have a model draft the cases, fixtures and trigger queries.")] = False,
    flags: SandboxFlags = _DEFAULTS,
) -> int:
    """Write a first suite, trigger queries and config for a skill.

    Nothing is overwritten but an untouched starter file. The model and sandbox flags are for --generate.

    Example: skill-eval init skills/create-pr --generate
    """
    from skill_eval_inspect.authoring.starter import write_starter
    from skill_eval_inspect.cli.batch import for_each, without_runs

    if not generate:
        return for_each(skills, flags, without_runs(lambda config, _: write_starter(config)), needs=None)
    from skill_eval_inspect.commands.init import generate_suite

    return for_each(skills, flags, generate_suite, needs=None)


def audit(
    *skills: Skills,
    apply: Annotated[
        bool, flag(RUN, "Write the edits of the newest audit, or of --iter, and change nothing else.")
    ] = False,
    no_model: Annotated[bool, flag(MODEL, "Skip the model's review, so that nothing is spent.")] = False,
    cases: Annotated[tuple[str, ...], flag(INPUT, "Only this case, by id or name. Repeatable.", "--case")] = (),
    tags: Annotated[tuple[str, ...], flag(INPUT, "Only the cases with this tag. Repeatable.", "--tag")] = (),
    flags: SandboxFlags = _DEFAULTS,
) -> int:
    """Find what makes a suite unfair or unable to fail, and show the edits as a diff.

    Tries the checks on an agent that does nothing and on each case's solution, then has a model review the cases.
    Exits 1 if there is an error; warnings alone exit 0.

    Example: skill-eval audit skills/create-pr
    """
    from skill_eval_inspect.cli.batch import for_each
    from skill_eval_inspect.commands.audit import audit_suite

    job = partial(audit_suite, use_model=not no_model)
    return for_each(skills, flags, job, apply=apply, cases=cases, tags=tags)


def _described(report: "LintReport") -> str:
    from skill_eval_inspect.text.counting import counted
    from skill_eval_inspect.text.quoting import printable

    document = report.document
    read = [
        counted(len(document["cases"]), "case"),
        counted(sum(len(case["assertions"]) for case in document["cases"]), "assertion"),
        counted(len(document["triggers"]), "trigger query", "trigger queries"),
    ]
    found = [counted(len(report.errors), "error"), counted(len(report.problems) - len(report.errors), "warning")]
    lines = [f"{problem.level}: {problem.message}" for problem in report.problems]
    return "\n".join(map(printable, [*lines, f"{document['skill']['name']}: {', '.join(read)}; {', '.join(found)}"]))
