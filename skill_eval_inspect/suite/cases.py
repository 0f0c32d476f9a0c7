"""The one model of a suite, whichever dialect it was written in."""

import re
from datetime import date
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, PositiveInt, SerializeAsAny

from skill_eval_inspect.checks.assertions import Assertion, Command, Fixture
from skill_eval_inspect.checks.kinds import FileEquals
from skill_eval_inspect.config.settings import Limits, ToolName
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.mcp_mocks.servers import MockServer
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


class PastCall(Frozen):
    id: str
    tool: str
    """By Claude Code's name for it."""
    input: dict[str, Any]
    output: str
    failed: bool = False


class PastMessage(Frozen):
    role: Literal["user", "assistant"]
    text: str
    calls: tuple[PastCall, ...] = ()


class History(Frozen):
    """An earlier conversation, which the case's prompt continues."""

    transcript: str
    """The session file's JSON lines, for Claude Code to resume."""
    messages: tuple[PastMessage, ...]
    """The same conversation, for the other agents."""


class Case(Frozen):
    id: CaseId
    name: str | None = None
    prompt: str
    baseline_prompt: str | None = None
    expected_output: str | None = None
    fixtures: tuple[Fixture, ...] = ()
    folders: tuple[str, ...] = ()
    """The empty folders among the fixtures. A git repository does not work without its own."""
    inline_files: tuple[str, ...] = Field((), exclude=True)
    """The paths of the files whose text is in the suite. The first `setup` commands write them."""
    setup: tuple[str, ...] = ()
    """Shell commands, run in order in the workspace before the agent starts."""
    assertions: tuple[SerializeAsAny[Assertion], ...] = ()
    limits: Limits = Limits()
    """The config's limits, except those that the case sets."""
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
    mcp_servers: tuple[MockServer, ...] = ()
    read_from: tuple[Path, ...] = Field((), exclude=True)
    """The folders and files that its mocked servers and reference transcripts were read from."""
    history: History | None = None
    tags: tuple[str, ...] = Field((), exclude=True)
    """What `--tag` selects by."""
    solution: Solution | None = Field(None, exclude=True)
    """Shell commands, or a folder of finished files, that solve the case."""
    blocked: str | None = None
    """Why the case cannot run, such as a missing fixture."""
    place: str = Field("", exclude=True)
    """The file and line, for messages. Left out of dumps, so that moving a case does not change its hash."""

    origin: tuple[Path, tuple[str | int, ...]] | None = Field(None, exclude=True)
    """The file that the case is written in, and the keys that lead to it there."""

    @property
    def held_back(self) -> set[Path]:
        """The host's files and folders that the case's checks, solution and mocks use, and the agent must not see."""
        files = list(self.solution.files) if self.solution else []
        for check in self.assertions:
            if isinstance(check, Command):
                files += check.files
            elif isinstance(check, FileEquals) and check.expected_file:
                files.append(check.expected_file)
        return {*(file.source for file in files), *self.read_from}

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
