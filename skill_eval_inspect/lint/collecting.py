"""Applies every rule to a skill and suite that are already loaded."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from skill_eval_inspect.agents.choosing import choose_agent
from skill_eval_inspect.checks.assertions import Fixture
from skill_eval_inspect.config.settings import CONFIG_FILE, Config
from skill_eval_inspect.lint import safety
from skill_eval_inspect.lint.front_matter_rules import front_matter_problems
from skill_eval_inspect.lint.skill_rules import broken_references, missing_tools
from skill_eval_inspect.lint.suite_rules import checks_on_absent_tools, suite_problems, too_few_cases
from skill_eval_inspect.reading.notes import Notes, warning
from skill_eval_inspect.reading.problems import Problem, without_repeats
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite
from skill_eval_inspect.suite.dependencies import setup_commands, unmet_dependencies
from skill_eval_inspect.suite.staged import plugin_files, staged_files
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located, printable

_FOR_PEOPLE = re.compile(r"[^/]+\.md|(?:docs|tests?|\.github)/.*")


def problems_of(config: Config, subject: Subject, suite: Suite, cases: Collection[CaseId] = ()) -> list[Problem]:
    """The problems that a run should show, errors first. With `cases`, those of other cases are left out."""
    found = all_problems(config, subject, suite, thorough=False)
    return list(in_order(problem for problem in found if not cases or problem.case is None or problem.case in cases))


def all_problems(config: Config, subject: Subject, suite: Suite, thorough: bool) -> list[Problem]:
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
    instructions = {skill.folder: staged.get(skill.folder, ()) for skill in subject.skills}
    if subject.plugin and subject.folder not in instructions:
        # A plugin's README is staged with it, but is written for people.
        instructions[subject.folder] = [f for f in staged.get(subject.folder, ()) if not _FOR_PEOPLE.fullmatch(f.to)]
    found += [problem for folder, files in instructions.items() for problem in safety.in_staged(folder, files)]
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
            found += safety.in_the_rest(config, [file for files in instructions.values() for file in files])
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


def in_order(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Errors first, and each kind of problem once."""
    return tuple(sorted(without_repeats(problems), key=lambda problem: problem.level != "error"))
