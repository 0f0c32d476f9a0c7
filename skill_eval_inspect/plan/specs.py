"""A run spec holds all that one run needs. Its files are named by digest, and lie in the store of its iteration."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from skill_eval_inspect.agents.assignment import AgentInput
from skill_eval_inspect.config.choices import Effort
from skill_eval_inspect.config.settings import Limits, Price
from skill_eval_inspect.grading.rubric import Rubric
from skill_eval_inspect.records.ids import CaseId, RunId
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.records.snapshot import FinishedRun, Tree
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.config import SandboxConfig
from skill_eval_inspect.text.shortening import shorten

if TYPE_CHECKING:
    from skill_eval_inspect.models.calls import Generate

NO_MODEL = "none/none"
"""Inspect's name for no model, which needs no key."""


@dataclass(frozen=True)
class FixedSolution:
    """Files to copy in, commands to run after that, and the final answer. An empty one does nothing."""

    files: Tree = field(default_factory=dict)
    commands: tuple[str, ...] = ()
    answer: str = ""


@dataclass(frozen=True, kw_only=True)
class AgentWork:
    """What an agent is told, and the sandbox that it finds."""

    input: AgentInput
    sandbox: SandboxConfig
    limits: Limits
    fixtures: Tree = field(default_factory=dict)
    skill_files: Tree = field(default_factory=dict)
    other_entries: tuple[Entry, ...] = ()
    """Empty folders and mocked executables."""
    setup: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    named_paths: tuple[str, ...] = ()
    """The globs that checks look at."""
    solution: FixedSolution | None = None
    """Takes the agent's place, so that no model is called."""


@dataclass(frozen=True)
class Regrading:
    """The goal of `grade`: judge a stored run again."""

    rubric: Rubric
    record: RunRecord
    load: Callable[[], FinishedRun]
    keep_verdicts: bool
    """Whether to keep what the grader has already answered, in place of asking again."""


@dataclass(frozen=True)
class Probing:
    """The goal of a trigger probe: see whether the agent loads the skill, and stop as soon as that is known."""

    should_trigger: bool


@dataclass(frozen=True)
class Question:
    """The goal of asking a model for something, such as a new description. No agent runs."""

    ask: Callable[["Generate"], Awaitable[object]]


@dataclass(frozen=True, kw_only=True)
class RunSpec:
    id: RunId
    case_id: CaseId = ""
    task: str
    """Runs with the same task and models share one Inspect task, and so one log."""
    sample: str
    """Tells the run from the others of its task and epoch."""
    model: str
    helper_model: str
    """The model of the grader, the simulated user and the proposer."""
    effort: Effort | None = None
    pricing: Mapping[str, Price] = field(default_factory=dict)
    work: AgentWork | None = None
    goal: Rubric | Regrading | Probing | Question
    key: str | None = None
    """Hashes all that shapes the run. A stored run with the same key can stand in for it."""
    expected_cost: float = 0.0
    """A guess, by which a budget decides how many runs to start."""

    @property
    def label(self) -> str:
        """Names the run in a progress line."""
        return (
            shorten(" ".join(self.work.input.prompt.split()), 60)
            if isinstance(self.goal, Probing) and self.work
            else str(self.id)
        )

    def at_epoch(self, epoch: int) -> "RunSpec":
        return replace(self, id=self.id._replace(epoch=epoch))


def question_spec(
    name: str,
    model: str,
    pricing: Mapping[str, Price],
    ask: Callable[["Generate"], Awaitable[object]],
    sample: str = "",
) -> RunSpec:
    """Questions that share a `name`, and so a log, each need a `sample` of their own."""
    sample = sample or name
    return RunSpec(
        id=RunId(name, sample, 1),
        task=name,
        sample=sample,
        model=model,
        helper_model=model,
        pricing=pricing,
        goal=Question(ask),
    )
