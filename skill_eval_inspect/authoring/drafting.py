"""Asks a model for a suite's cases, and holds them to the rules by which an author's cases are read and linted."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from inspect_ai.model import ChatMessage, ChatMessageAssistant, ChatMessageSystem, ChatMessageUser
from pydantic import BaseModel

from skill_eval_inspect.authoring.describing import PROMPTS
from skill_eval_inspect.authoring.drafted_cases import DraftedCase, read_drafted
from skill_eval_inspect.config.settings import Config, Packages
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.lint.suite_rules import suite_problems
from skill_eval_inspect.models.calls import Generate, ask_for
from skill_eval_inspect.skill.skill import Subject
from skill_eval_inspect.suite.cases import Suite

FEWEST_CASES, MOST_CASES = 6, 8

_PACKAGE = re.compile(r"(@[\w.-]+/)?[A-Za-z0-9][\w.+-]*(\[[\w,-]+\])?", re.ASCII)


class DraftedSuite(BaseModel):
    apt_packages: list[str] = []
    pip_packages: list[str] = []
    npm_packages: list[str] = []
    cases: list[DraftedCase]

    @property
    def packages(self) -> Packages:
        return Packages(apt=tuple(self.apt_packages), pip=tuple(self.pip_packages), npm=tuple(self.npm_packages))


class _Corrections(BaseModel):
    cases: list[DraftedCase]


@dataclass(frozen=True)
class Drafter:
    config: Config
    subject: Subject
    skill_text: str
    programs: str | None
    """What is installed in the sandbox, or None if it has no shell."""

    async def draft(self, generate: Generate) -> DraftedSuite:
        """Only the shape of the whole is checked here. A fault in one case is for `correct`, which costs less."""
        return await ask_for(DraftedSuite, generate, "proposer", self._messages(), _objection)

    async def correct(self, generate: Generate, suite: DraftedSuite, faults: Mapping[str, list[str]]) -> DraftedSuite:
        """Has the model rewrite the cases that have faults, which are given by the case's name."""

        def objection(reply: _Corrections) -> str | None:
            return None if {case.name for case in reply.cases} >= set(faults) else f"Give {', '.join(faults)}."

        request = ChatMessageUser(content=PROMPTS.render("correct.md", faults=faults))
        messages = [*self._messages(), ChatMessageAssistant(content=suite.model_dump_json()), request]
        reply = await ask_for(_Corrections, generate, "proposer", messages, objection)
        corrected = {case.name: case for case in reply.cases if case.name in faults}
        return suite.model_copy(update={"cases": [corrected.get(case.name, case) for case in suite.cases]})

    def faults_of(self, drafted: DraftedCase) -> list[str]:
        """What reading and linting the case finds, before anything is run."""
        try:
            case = read_drafted(drafted, self.config, self.config.folder / "draft.json", 1, {})
        except InputError as error:
            return [str(error)]
        suite = Suite(source=self.config.folder, cases=(case,))
        faults = [problem.message for problem in suite_problems(suite, self.subject, self.config, ())]
        commands = any(check.type == "command" for check in drafted.checks)
        if self.programs is None and (drafted.fixture_script or drafted.setup or commands):
            faults.append("There is no shell, so it can have no fixture_script, setup or command check.")
        return [fault.removeprefix(f"{case.place}: ") for fault in faults]

    def _messages(self) -> list[ChatMessage]:
        values: dict[str, Any] = {"fewest": FEWEST_CASES, "most": MOST_CASES, "programs": self.programs}
        system = PROMPTS.render("cases.md", config=self.config, **values)
        return [ChatMessageSystem(content=system), ChatMessageUser(content=self.skill_text)]


def _objection(suite: DraftedSuite) -> str | None:
    names: Sequence[str] = [case.name for case in suite.cases]
    if not FEWEST_CASES <= len(names) <= MOST_CASES:
        return f"Give {FEWEST_CASES} to {MOST_CASES} cases, not {len(names)}."
    if len(set(names)) < len(names):
        return "Give each case a name of its own."
    if not any(case.holds_back for case in suite.cases):
        return "Include one case in which the agent should hold back, with holds_back true."
    if odd := [name for _, listed in suite.packages for name in listed if not _PACKAGE.fullmatch(name)]:
        return f"Give packages by their names alone, unlike {json.dumps(odd[0])}."
    return None
