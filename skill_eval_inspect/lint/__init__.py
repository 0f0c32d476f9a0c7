"""Checks a skill and its suite by reading them. Nothing is run and no model is called."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from skill_eval_inspect.agents.choosing import choose_agent
from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.lint import safety
from skill_eval_inspect.lint.front_matter_rules import front_matter_problems
from skill_eval_inspect.lint.skill_rules import broken_references, missing_tools
from skill_eval_inspect.lint.suite_rules import checks_on_absent_tools, one_sided_queries, suite_problems, too_few_cases
from skill_eval_inspect.reading.notes import Notes, error, warning
from skill_eval_inspect.reading.problems import Problem, without_repeats
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.selection.changes import changed_since
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite, Triggers
from skill_eval_inspect.suite.dependencies import setup_commands, unmet_dependencies
from skill_eval_inspect.suite.dialects.suite_reader import no_suite_message, read_suite
from skill_eval_inspect.suite.dialects.trigger_reader import read_triggers
from skill_eval_inspect.suite.loading import load_config, load_subject, skill_files
from skill_eval_inspect.suite.staged import plugin_files, staged_files
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, printable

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


def problems_of(config: Config, subject: Subject, suite: Suite, cases: Collection[CaseId] = ()) -> list[Problem]:
    """The problems that a run should show, errors first. With `cases`, those of other cases are left out."""
    found = _problems(config, subject, suite, thorough=False)
    return list(_ordered(problem for problem in found if not cases or problem.case is None or problem.case in cases))


def _problems(config: Config, subject: Subject, suite: Suite, thorough: bool) -> list[Problem]:
    """Only a thorough pass reads the files that the agent is not given."""
    notes, found = Notes(), list(suite.problems)
    staged: dict[Path, Sequence[Fixture]] = {}
    for skill in (*subject.skills, *subject.companions):
        with notes.refusing():
            staged[skill.folder] = staged_files(config, skill, suite)
    if subject.plugin:
        with notes.refusing():
            staged[subject.folder] = plugin_files(config, subject.plugin, suite)
    every_file = [file for files in staged.values() for file in files]
    for folder in dict.fromkeys([subject.folder, *(skill.folder for skill in subject.skills)]):
        found += safety.in_staged(folder, staged.get(folder, ()))
    for skill in subject.skills:
        found += front_matter_problems(skill)
        found += broken_references(skill, staged.get(skill.folder, ()), {file.source for file in every_file})
    found += suite_problems(suite, subject, config, every_file)
    found += _tools_that_the_agent_lacks(config, subject, suite)
    if thorough:
        # A run says these two itself: for the epochs that it really had, and when it offers to install.
        found += too_few_cases(suite)
        with notes.refusing():
            found += _dependencies(config, subject, suite)
            found += safety.in_the_rest(config, every_file)
    return [*notes.problems, *found]


def _tools_that_the_agent_lacks(config: Config, subject: Subject, suite: Suite) -> Iterator[Problem]:
    servers = [server for case in suite.cases for server in case.mcp_servers]
    chosen = choose_agent(subject, servers, containers=True).name if config.agent.name == "auto" else config.agent.name
    if chosen == "builtin":
        mocked = {server.tool_name(tool) for server in servers for tool in server.tools}
        yield from (problem for skill in subject.skills for problem in missing_tools(skill, config, mocked))
        yield from (problem.about(case.id) for case in suite.cases for problem in checks_on_absent_tools(case, config))


def _dependencies(config: Config, subject: Subject, suite: Suite) -> Iterator[Problem]:
    if unmet := unmet_dependencies(config, subject, suite):
        commands = printable(json.dumps(setup_commands(unmet, subject), ensure_ascii=False))
        yield warning(
            f"{listing(dict.fromkeys(located(file.source) for file, _ in unmet), 3)}: lists packages that the sandbox "
            "does not have, so a run will offer to install them. To settle it, put this under [skill_eval.sandbox] in "
            f"{CONFIG_FILE}, or an empty list to install nothing: skill_setup = {commands}"
        )


def _ordered(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    return tuple(sorted(without_repeats(problems), key=lambda problem: problem.level != "error"))
