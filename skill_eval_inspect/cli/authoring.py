"""`lint` and `init`: the commands that call no model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

if TYPE_CHECKING:
    from skill_eval_inspect.lint import LintReport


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


def init(*skills: Annotated[Path, Parameter(name="SKILL")]) -> int:
    """Write a starter suite, trigger queries and config for a skill.

    Also writes PERFORMANCE.md and a .gitignore for the results. No file is overwritten.

    Example: skill-eval init skills/create-pr

    Parameters
    ----------
    skills
        Skill folders, or a folder of skills. The current folder by default.
    """
    from skill_eval_inspect.authoring.starter import write_starter
    from skill_eval_inspect.selection.discovery import skill_folders
    from skill_eval_inspect.suite.loading import load_config, load_subject
    from skill_eval_inspect.text.quoting import located

    configs = [load_config(folder) for folder in skill_folders(skills)]
    # Bad input in any of them stops the command before it has written to the others.
    for config in configs:
        load_subject(config)
    for config in configs:
        for path, is_new in write_starter(config).items():
            print(f"{'wrote' if is_new else 'kept '} {located(path)}")
    print("Next: put real requests in the suite, check it with `skill-eval lint`, then `skill-eval iterate`.")
    return 0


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
