"""Rules for a suite: what would make its numbers mislead."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import chain
from pathlib import Path

from skill_eval_inspect.checks.assertions import Claim, Fixture
from skill_eval_inspect.checks.kinds import FileEquals, ToolOrder, ToolUsed
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.reading.notes import warning
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite import layout
from skill_eval_inspect.suite.cases import Case, Suite, Triggers
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.quoting import located, quoted

# Shuffling the arms within n cases gives a two-sided p of at least 2 / 2**n at one epoch, and 2 / 20**n at three.
_CASES_FOR_ONE_EPOCH = 6
_CASES_FOR_THREE_EPOCHS = 2

_PROSE_SUFFIXES = (".md", ".mdc", ".txt", ".rst")
_PROSE_BYTES = 200_000
_TELLING_LINE = 40
_TELLING_LINES = 3

_VERBS = "is|are|does|has|uses|includes|contains|adds|creates|explains|provides|mentions|avoids|runs|writes|suggests"
_COMPOUND = re.compile(rf"\b(?:and also|as well as|AND|(?:and|but) (?:then )?(?:{_VERBS}))\b|\w; \w")
_NEGATIVE = re.compile(r"(?:does|do|must|should|did) ?n[o']t\b|never\b", re.IGNORECASE)


def suite_problems(suite: Suite, subject: Subject, config: Config, staged: Sequence[Fixture]) -> Iterator[Problem]:
    yield from _cases_left_unread(suite, config)
    own, lines = {file.source for file in staged}, _long_lines("\n".join(skill.body for skill in subject.skills))
    repeats_the_skill = cache(partial(_repeats, telling=lines))
    for case in suite.cases:
        found = chain(
            _prompt_that_names_the_skill(case, subject),
            _doubtful_assertions(case),
            _fixtures_of_the_skill(case, own),
            _fixtures_that_give_answers(case, own, repeats_the_skill),
        )
        yield from (problem.about(case.id) for problem in found)


def _prompt_that_names_the_skill(case: Case, subject: Subject) -> Iterator[Problem]:
    if not case.baseline_prompt and subject.is_named_in(case.prompt):
        yield warning(
            f"{case.place}: the prompt names the skill, which the baseline does not have, so the case stays out of the "
            'lift. Ask as a user would, or add a "baseline_prompt": `skill-eval audit` drafts one.'
        )
    if any(map(subject.is_named_in, case.turns)):
        yield warning(
            f"{case.place}: a follow-up turn names the skill, which the baseline does not have, so the case stays out "
            "of the lift. Word that turn as a user would."
        )


def _doubtful_assertions(case: Case) -> Iterator[Problem]:
    if not case.assertions and not case.blocked:
        yield warning(f"{case.place}: asserts nothing, so it runs for review and stays out of the rates.")
    claims = [claim for claim in case.assertions if isinstance(claim, Claim) and claim.text != case.expected_output]
    if compound := [claim.text for claim in claims if "\n" not in claim.text and _COMPOUND.search(claim.text)]:
        yield warning(
            f"{case.place}: compound assertion {listing(map(quoted, compound), 1)}. "
            "It fails if any part does, so write one claim in each assertion."
        )
    if doubled := [claim.text for claim in claims if claim.negate and _NEGATIVE.match(claim.text)]:
        yield warning(
            f"{case.place}: {listing(map(quoted, doubled), 1)} is a negative in a negative list, so the agent "
            'passes by doing it. If that is not meant, move it to "assertions".'
        )


def checks_on_absent_tools(case: Case, config: Config) -> Iterator[Problem]:
    """Tool checks that the built-in agent can never meet."""
    has = {*(config.agent.tools if case.tools is None else case.tools), *map(canonical_tool, case.mocks), "skill"}
    has |= {
        name for server in case.mcp_servers for tool in server.tools for name in (tool.name, server.tool_name(tool))
    }
    has.add(config.artifact.tool_name)
    for check in case.assertions:
        steps = check.tools if isinstance(check, ToolOrder) else [check] if isinstance(check, ToolUsed) else []
        if lacking := [step.tool for step in steps if canonical_tool(step.tool) not in has]:
            yield warning(
                f"{case.place}: a check looks for calls to {quoted(lacking[0])}, which the agent lacks. For a program, "
                'use the tool "bash" with a "pattern", or add it to "mocks". For a tool of Claude Code, pass '
                "--agent claude-code."
            )


def too_few_cases(suite: Suite) -> Iterator[Problem]:
    count = sum(not case.blocked and any(assertion.counted for assertion in case.assertions) for case in suite.cases)
    if suite.cases and count < _CASES_FOR_ONE_EPOCH:
        reach = "at one epoch, or at three" if count < _CASES_FOR_THREE_EPOCHS else "at one epoch"
        yield warning(
            f"{located(suite.source)}: with {counted(count, 'scored case')}, the suite is too small to reach a "
            f"verdict {reach}. That takes {_CASES_FOR_ONE_EPOCH} cases at one epoch, "
            f"or {_CASES_FOR_THREE_EPOCHS} at three."
        )


def _cases_left_unread(suite: Suite, config: Config) -> Iterator[Problem]:
    evals = config.folder / layout.EVALS
    if suite.source.parent == evals and suite.source.stem == "evals":
        others = [located(part) for part in layout.suite_parts(evals) if part != suite.source]
        if others:
            yield warning(f"{located(suite.source)}: the cases in {listing(others, 3)} are read only with --suite.")


def _fixtures_of_the_skill(case: Case, own: set[Path]) -> Iterator[Problem]:
    listed = [fixture for fixture in case.fixtures if fixture.source in own]
    # A case that lists SKILL.md is only loading the skill, and neither arm gets those files.
    if listed and not any(fixture.source.name.lower() == "skill.md" for fixture in listed):
        yield warning(
            f"{case.place}: the fixture {listing((quoted(fixture.to) for fixture in listed), 3)} is the skill's own "
            "file, which the baseline cannot be given, so the case stays out of the lift. Copy it to evals/files/ and "
            "list the copy, as `skill-eval audit` offers to."
        )


def _fixtures_that_give_answers(case: Case, own: set[Path], repeats: Callable[[Path], bool]) -> Iterator[Problem]:
    answers = {c.expected_file.source for c in case.assertions if isinstance(c, FileEquals) and c.expected_file}
    for fixture in case.fixtures:
        if fixture.to.endswith(_PROSE_SUFFIXES) and fixture.source not in own and repeats(fixture.source):
            yield warning(
                f"{case.place}: the fixture {quoted(fixture.to)} repeats the skill's text, which gives the "
                "skill away to the baseline. Take those lines out."
            )
        if answers and fixture.source in answers:
            yield warning(
                f"{case.place}: the fixture {quoted(fixture.to)} is what a file_equals check expects, which gives "
                "the answer away. Move it, or use file_unchanged."
            )


def one_sided_queries(triggers: Triggers) -> Iterator[Problem]:
    if len(answers := {query.should_trigger for query in triggers.queries}) == 1:
        kind, rate = ("should", "specificity") if answers.pop() else ("should not", "sensitivity")
        yield warning(
            f"{located(triggers.source)}: every query {kind} trigger, so there is no {rate}. Add the other kind."
        )


def _long_lines(text: str) -> set[str]:
    lines = (line.strip(" \t\r-*#>") for line in text.split("\n"))
    return {line for line in lines if len(line) >= _TELLING_LINE and " " in line}


def _repeats(file: Path, telling: set[str]) -> bool:
    try:
        if not telling or file.stat().st_size > _PROSE_BYTES:
            return False
        shared = telling & _long_lines(file.read_text("utf-8-sig", "replace"))
    except OSError:
        return False
    return len(shared) >= min(_TELLING_LINES, len(telling))
