"""What an iteration set out to do: its `iteration.json`."""

from datetime import UTC, date, datetime
from typing import Any

from pydantic import Field, model_validator

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.gates import Gates
from skill_eval_inspect.records.ids import WITH_SKILL, WITHOUT_SKILL, ArmName, CaseId

SCHEMA_VERSION = 1
PROMPT_NAMES_THE_SKILL = (
    "Its prompt names the skill, which the baseline does not have. "
    'Add a "baseline_prompt" that asks for the same without naming it.'
)


def timestamp() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Metadata(Frozen):
    """The first seven fields are skill-creator's. The rest are None for an iteration that it wrote."""

    skill_name: str
    skill_path: str | None = None
    executor_model: str | None = None
    analyzer_model: str | None = None
    """The grader's model."""
    timestamp: str | None = None
    evals_run: tuple[CaseId, ...] = ()
    runs_per_configuration: int = 1
    max_epochs: int | None = None
    """Set under `--epochs auto`, where `runs_per_configuration` is the number of epochs planned so far."""
    iteration: int | None = None
    comparison: int | None = None
    """The number of the `compare` result that this iteration is a cell of."""
    arms: tuple[ArmName, ...] = (WITH_SKILL, WITHOUT_SKILL)
    votes: int | None = None
    against: str | None = None
    agent: str | None = None
    delivery: str | None = None
    effort: str | None = None
    not_honoured: tuple[str, ...] = ()
    """What the skill declares and this agent ignores, such as hooks."""
    sandbox: str | None = None
    image_id: str | None = None
    skill_hash: str | None = None
    baseline_hash: str | None = None
    """Hashes the old skill, under `--against`."""
    whole_suite: bool = True
    """False when `--case` or `--tag` chose some of the cases."""
    suite_hash: str | None = None
    inputs_hash: str | None = None
    """Hashes all that shapes the runs, but not their grading, which `grade` can change."""

    @property
    def treated(self) -> ArmName:
        """The arm under test."""
        return self.arms[0]

    @property
    def baseline(self) -> ArmName | None:
        """The arm that it is compared with."""
        return self.arms[1] if len(self.arms) > 1 else None

    @property
    def setting(self) -> str:
        """Scores can be compared only while this is the same."""
        effort = f"{self.effort} effort, " if self.effort else ""
        return f"{self.executor_model} ({self.agent} agent, {self.delivery}, {effort}graded by {self.analyzer_model})"


class PlannedCase(Frozen):
    id: CaseId
    name: str | None = None
    slug: str = Field(pattern=r"^[^./][^/]*$")
    """Its folder in the iteration."""
    prompt: str = ""
    assertions: tuple[str, ...] = ()
    key: str | None = None
    """Hashes what the case asks and expects."""
    task_key: str | None = None
    """Hashes only what it asks. Its runs can be graded again while this is the same."""
    baseline_key: str | None = None
    """Hashes all that shapes its baseline runs."""
    epochs: dict[ArmName, int] | None = None
    """How many runs each arm has, in an imported result where that differs from case to case."""
    blocked: str | None = None
    excluded: str | None = None
    """Why the case is left out of the lift, and the edit that brings it in."""

    @model_validator(mode="before")
    @classmethod
    def _from_first_release(cls, stored: Any) -> Any:
        """The first release marked these cases and still counted them."""
        if isinstance(stored, dict) and stored.get("unfair"):
            return {"excluded": PROMPT_NAMES_THE_SKILL} | stored
        if isinstance(stored, dict) and stored.get("not_set_up"):
            return {"excluded": "Its setup is prose, which was never run. Rewrite it as a list of commands."} | stored
        return stored

    @property
    def label(self) -> str:
        return f"{self.id} {self.name}" if self.name and self.name != str(self.id) else str(self.id)


class Recorded(Frozen):
    """What `validate --record` keeps beside the suite. Only `score` is known of a record made by hand."""

    schema_version: int = SCHEMA_VERSION
    score: float | None
    recorded_on: date | None = None
    setting: str | None = None
    suite_hash: str | None = None
    pass_rates: dict[str, tuple[float, ...]] = {}
    """Each run's, by the key of its case."""


class Manifest(Frozen):
    schema_version: int = SCHEMA_VERSION
    metadata: Metadata
    cases: tuple[PlannedCase, ...]
    answer_name: str = "response.md"
    gates: Gates = Gates()
    prefer: bool = False
    notes: tuple[str, ...] = ()
    """Those that came with an imported result."""
    recording: bool = False
    recorded: Recorded | None = None
    stopped: str | None = None
    """Why the iteration ended early."""

    def with_metadata(self, **changes: object) -> "Manifest":
        return self.model_copy(update={"metadata": self.metadata.model_copy(update=changes)})

    @property
    def baseline(self) -> ArmName | None:
        return self.metadata.baseline
