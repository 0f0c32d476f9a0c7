"""Checks a skill and its suite by reading them. Nothing is run and no model is called."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.lint import safety
from skill_eval_inspect.lint.skill_rules import SKILL_RULES
from skill_eval_inspect.lint.suite_rules import (
    SUITE_RULES,
    fixtures_that_give_the_skill_away,
    one_sided_queries,
    too_few_cases,
)
from skill_eval_inspect.reading.notes import Notes, error
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite, Triggers
from skill_eval_inspect.suite.dialects.suite_reader import read_suite
from skill_eval_inspect.suite.dialects.trigger_reader import read_triggers
from skill_eval_inspect.suite.loading import load_config, load_subject, skill_files
from skill_eval_inspect.suite.staged import staged_files
from skill_eval_inspect.text.quoting import located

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
                    "files": [fixture.to for fixture in case.fixtures],
                    "assertions": [assertion.label for assertion in case.assertions],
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
        notes.warn(f"{located(config.folder)}: no eval suite found. `skill-eval init` writes one to start from.")
    triggers = read_triggers(config, Notes()) if config.triggers else None
    found = [*notes.problems, *(_problems(config, subject, suite, thorough=True) if subject else suite.problems)]
    if triggers:
        found += [*triggers.problems, *one_sided_queries(triggers)]
    return LintReport(folder=config.folder, subject=subject, suite=suite, triggers=triggers, problems=_ordered(found))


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


def problems_of(config: Config, subject: Subject, suite: Suite) -> list[Problem]:
    """The problems of a skill and suite that are already loaded, errors first. Reads only what the agent is given."""
    return list(_ordered(_problems(config, subject, suite, thorough=False)))


def _problems(config: Config, subject: Subject, suite: Suite, thorough: bool) -> list[Problem]:
    notes, found = Notes(), list(suite.problems)
    every_file: list[Fixture] = []
    for skill in subject.skills:
        with notes.refusing():
            files = staged_files(config, skill, suite)
            every_file += files
            found += [problem for rule in SKILL_RULES for problem in rule(skill, files, config)]
            found += safety.in_staged(skill, files)
    if thorough:
        # A run says this itself, for the epochs that it really had.
        found += too_few_cases(suite)
        with notes.refusing():
            found += safety.in_the_rest(config, every_file)
    found += fixtures_that_give_the_skill_away(suite, subject, every_file)
    found += [problem for rule in SUITE_RULES for problem in rule(suite, subject, config)]
    return [*notes.problems, *found]


def _ordered(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    return tuple(sorted(dict.fromkeys(problems), key=lambda problem: problem.level != "error"))
