"""The one model of a suite, whichever dialect it was written in."""

import re
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import Field, PositiveInt, SerializeAsAny

from skill_eval_inspect.checks.assertions import Assertion, Fixture
from skill_eval_inspect.config.settings import Limits, ToolName
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.problems import Problem
from skill_eval_inspect.records.ids import CaseId


class MockReply(Frozen):
    args: str = "*"
    """A glob over the arguments, joined by spaces."""
    stdout: str = ""
    stderr: str = ""
    exit_code: int = 0


class SimulatedUser(Frozen):
    facts: str
    max_turns: PositiveInt = 5


class Solution(Frozen):
    """Work that solves a case. `audit` tries the checks on it, and no agent ever sees it."""

    files: tuple[Fixture, ...] = ()
    """Copied over the workspace, after the case's setup."""
    commands: tuple[str, ...] = ()
    """Shell commands, run in order after the files are copied."""
    answer: str | None = None
    """The final message, for checks that read it."""


class Case(Frozen):
    id: CaseId
    name: str | None = None
    prompt: str
    baseline_prompt: str | None = None
    expected_output: str | None = None
    fixtures: tuple[Fixture, ...] = ()
    folders: tuple[str, ...] = ()
    """The empty ones among the fixtures, which a git repository, for one, cannot do without."""
    setup: tuple[str, ...] = ()
    """Shell commands, run in order in the workspace before the agent starts."""
    assertions: tuple[SerializeAsAny[Assertion], ...] = ()
    limits: Limits = Limits()
    """The config's limits, with the case's own laid over them."""
    tools: tuple[ToolName, ...] | None = None
    """Narrows the built-in agent's tools for this case."""
    disallowed_tools: tuple[str, ...] = ()
    """Tools that the agent may not use, by our names or Claude Code's, such as `bash` or `WebFetch`."""
    env: dict[str, str] = Field(default_factory=dict)
    """Environment variables for both arms. Their values are written in the suite, never taken from the host."""
    system: str | None = None
    """Added to the system prompt of both arms."""
    turns: tuple[str, ...] = ()
    """Follow-up messages, each sent when the agent stops."""
    user: SimulatedUser | None = None
    mocks: dict[str, tuple[MockReply, ...]] = Field(default_factory=dict)
    """By executable. The first reply whose `args` match is given."""
    tags: tuple[str, ...] = Field((), exclude=True)
    """What `--tag` selects by."""
    solution: Solution | None = Field(None, exclude=True)
    """Shell commands, or a folder of finished files, that solve the case."""
    not_set_up: str | None = None
    """A `setup` written as prose, which is never run."""
    blocked: str | None = None
    """Why the case cannot run, such as a missing fixture."""
    place: str = Field("", exclude=True)
    """The file and line, for messages. Left out of dumps, so that moving a case does not change its hash."""

    @property
    def slug(self) -> str:
        """Names the case's folder and Inspect task. No two cases of a suite share one."""
        words = f"{self.id}-{self.name}" if self.name and self.name != str(self.id) else str(self.id)
        return "eval-" + re.sub(r"[^\w.-]+", "-", words).strip("-.").encode()[:120].decode(errors="ignore")


class Suite(Frozen):
    source: Path
    """The suite's file, or its folder where each case has a file or folder of its own."""
    cases: tuple[Case, ...]
    baseline_score: float | None = None
    last_validated: date | None = None
    problems: tuple[Problem, ...] = ()


class Query(Frozen):
    prompt: str
    should_trigger: bool
    id: CaseId | None = None
    split: Literal["tune", "holdout"] | None = None


class Triggers(Frozen):
    source: Path
    queries: tuple[Query, ...]
    problems: tuple[Problem, ...] = ()
