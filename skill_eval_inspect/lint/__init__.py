"""Checks a skill and its suite by reading them. Nothing is run and no model is called."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.lint.collecting import all_problems, in_order, problems_of
from skill_eval_inspect.lint.suite_rules import one_sided_queries
from skill_eval_inspect.reading.notes import Notes, error
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite, Triggers
from skill_eval_inspect.suite.dialects.suite_reader import no_suite_message, read_suite
from skill_eval_inspect.suite.dialects.trigger_reader import read_triggers
from skill_eval_inspect.suite.loading import load_config, load_subject, skill_files

__all__ = ["LintReport", "lint", "lint_folders", "problems_of"]


class LintReport(Frozen):
    """What was read, and what is wrong with it. Errors come first."""

    folder: Path
    subject: Subject | None = None
    suite: Suite | None = None
    triggers: Triggers | None = None
    problems: tuple[Problem, ...] = ()

    @property
    def errors(self) -> tuple[Problem, ...]:
        return tuple(problem for problem in self.problems if problem.level == "error")

    @property
    def document(self) -> dict[str, Any]:
        """What `lint --json` prints."""
        descriptions = [skill.description for skill in self.subject.skills] if self.subject else []
        if not descriptions and self.subject and self.subject.plugin:
            descriptions = [self.subject.plugin.description]
        return {
            "skill": {
                "name": self.subject.name if self.subject else self.folder.name,
                "description": "\n".join(descriptions),
            },
            "cases": [
                {
                    "id": case.id,
                    "name": case.name,
                    "prompt": case.prompt,
                    "expected_output": case.expected_output,
                    "files": [*(fixture.to for fixture in case.fixtures), *case.inline_files],
                    "assertions": [assertion.label for assertion in case.assertions],
                    "tags": case.tags,
                    "blocked": case.blocked,
                }
                for case in (self.suite.cases if self.suite else ())
            ],
            "triggers": [query.model_dump() for query in (self.triggers.queries if self.triggers else ())],
            "problems": [problem.model_dump() for problem in self.problems],
        }


def lint(config: Config) -> LintReport:
    """Never raises for a bad skill or suite: that is a problem in the report, beside whatever could be read."""
    notes, subject = Notes(), None
    with notes.refusing():
        subject = load_subject(config)
    if config.suite:
        suite = read_suite(config, Notes())
    else:
        suite = Suite(source=config.folder, cases=())
        notes.warn(no_suite_message(config))
    triggers = read_triggers(config, Notes()) if config.triggers else None
    found = [*notes.problems, *(all_problems(config, subject, suite, thorough=True) if subject else suite.problems)]
    if triggers:
        found += [*triggers.problems, *one_sided_queries(triggers)]
    return LintReport(folder=config.folder, subject=subject, suite=suite, triggers=triggers, problems=in_order(found))


def lint_folders(
    folders: Sequence[Path], *, suite: Path | None = None, triggers: Path | None = None, changed: str | None = None
) -> list[LintReport]:
    """A lone folder that holds no skill or a bad config is an InputError; among several, it is that one's report."""
    configs, refused = [], []
    for folder in folders:
        try:
            config = load_config(folder, suite=suite, triggers=triggers)
            skill_files(config)
            configs.append(config)
        except InputError as fault:
            if len(folders) == 1:
                raise
            refused.append(LintReport(folder=folder, problems=tuple(map(error, str(fault).split("\n")))))
    return refused + [lint(config) for config in (configs if changed is None else changed_since(changed, configs))]
