"""The document that `show` prints: runs with their steps and verdicts."""

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.records.runs import Status
from skill_eval_inspect.records.snapshot import Change
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.records.verdicts import Verdict


class NumberedStep(Step):
    number: int
    """What a verdict's `step` refers to."""


class RunDetails(Frozen):
    id: str
    """The run's folder within the iteration."""
    case_id: CaseId
    case: str
    """The case's id and name."""
    arm: ArmName
    epoch: int
    status: Status
    pass_rate: float | None
    error: str | None
    notes: tuple[str, ...]
    prompt: str
    """As this arm's agent got it."""
    steps: tuple[NumberedStep, ...] = ()
    answer: str = ""
    files: dict[str, Change] = {}
    verdicts: tuple[Verdict, ...]


class ShownRuns(Frozen):
    schema_version: int = SCHEMA_VERSION
    skill_name: str
    iteration: int | None
    runs: tuple[RunDetails, ...]
