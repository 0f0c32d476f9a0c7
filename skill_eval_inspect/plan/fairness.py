"""Gives both arms the same task, or says why a case cannot, which keeps it out of the lift."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.checks.assertions import Command
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.plan.arms import Arm
from skill_eval_inspect.plan.inputs import Inputs
from skill_eval_inspect.records.ids import ArmName
from skill_eval_inspect.records.manifest import PROMPT_NAMES_THE_SKILL
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.sandboxes.layout import SKILLS
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import quoted


class Workspaces(NamedTuple):
    """The files that each arm starts one case with."""

    by_arm: dict[ArmName, Tree]
    withheld: list[str]
    """The skill's own files that the case lists, and that a baseline therefore lacks."""


def workspaces(case: Case, arms: Sequence[Arm], is_skill_file: Callable[[Path], bool], inputs: Inputs) -> Workspaces:
    """A baseline never gets a file of the skill, unless it is an old skill that has the very same file."""
    (treated, *baselines), listed = arms, dict(sorted(inputs.tree(case.fixtures).items()))
    own = {fixture.to: fixture.source for fixture in case.fixtures if is_skill_file(fixture.source)}
    entries = {file.digest for path, file in treated.files.items() if path.partition("/")[2] == "SKILL.md"}
    if any(source.name.lower() == "skill.md" or listed[path].digest in entries for path, source in own.items()):
        # The case lists the skill only to load it, which the arm already does.
        shared = {path: file for path, file in listed.items() if path not in own}
        return Workspaces({arm.name: shared for arm in arms}, [])
    by_arm = {treated.name: listed}
    for arm in baselines:
        has = {file.digest for file in arm.files.values()}
        by_arm[arm.name] = {path: file for path, file in listed.items() if path not in own or file.digest in has}
    return Workspaces(by_arm, [path for path in own if any(path not in tree for tree in by_arm.values())])


def exclusion(case: Case, arms: Sequence[Arm], withheld: Sequence[str]) -> str | None:
    """Why the arms cannot be compared on this case, with the edit that would let them be."""
    reasons: list[str] = []
    if (subject := arms[0].subject) and not all(arm.subject for arm in arms):
        reasons += _mentions(case, subject)
    if len(arms) > 1 and (command := _command_that_uses_the_skill(case, arms[0])):
        reasons.append(
            f"Its command {quoted(command, 60)} uses the skill's own files, which the arms do not share. Copy what it "
            'needs under evals/, and list the copy in the "files" of the check, or of the case for a setup.'
        )
    if withheld:
        reasons.append(
            f"It lists the skill's own {listing(withheld)} as a fixture, which the baseline cannot be given. "
            'Copy that under evals/files/ and list the copy, or take it out of "files" if only the skill needs it.'
        )
    return " ".join(reasons) or None


def _command_that_uses_the_skill(case: Case, arm: Arm) -> str | None:
    """A setup command, or a command check that counts, that names a folder which only this arm has."""
    folders = {path.partition("/")[0] for path in arm.files}
    checks = (check.run for check in case.assertions if isinstance(check, Command) and check.counted)
    named = re.compile(rf"(?<![\w./-]){SKILLS}/(?:{'|'.join(map(re.escape, ['*', *folders]))})(?![\w-])")
    return next(filter(named.search, [*case.setup, *checks]), None)


def _mentions(case: Case, subject: Subject) -> Iterator[str]:
    """The places where the case points a baseline to a skill that it does not have."""
    if subject.is_named_in(case.prompt) and not case.baseline_prompt:
        yield PROMPT_NAMES_THE_SKILL
    for key, text in {"baseline_prompt": case.baseline_prompt, "system": case.system}.items():
        if text and subject.is_named_in(text):
            yield f'Its "{key}" names the skill, which the baseline does not have. Word it without the skill.'
    if any(map(subject.is_named_in, case.turns)):
        yield 'One of its "turns" names the skill, which the baseline does not have. Word that turn as a user would.'
    for message in case.history.messages if case.history else ():
        loads = any(canonical_tool(call.tool) == "skill" for call in message.calls)
        if loads or (message.role == "user" and subject.is_named_in(message.text)):
            yield "Its history names or loads a skill, which the baseline would read there. Record one that does not."
            return


def prompt_for(case: Case, arm: Arm) -> str:
    return case.prompt if arm.subject else case.baseline_prompt or case.prompt
