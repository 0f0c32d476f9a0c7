"""`benchmark.json`: the one model that every number in every report comes from."""

from typing import Any, Literal

from pydantic import ConfigDict, Field, SerializerFunctionWrapHandler, model_serializer

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import SCHEMA_VERSION, Metadata, PlannedCase
from skill_eval_inspect.records.preference import Preference
from skill_eval_inspect.records.runs import Obstacle, Status
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Verdict

Conclusion = Literal["helps", "hurts", "inconclusive"]


class Sparse(Frozen):
    """A model whose JSON leaves out the fields that were never set. One that was set to None is written as null."""

    @model_serializer(mode="wrap")
    def _only_those_set(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


class RunFigures(Frozen):
    """Time, tokens and cost are the agent's alone."""

    pass_rate: float | None
    passed: int
    failed: int
    total: int
    time_seconds: float | None
    tokens: int | None
    cost_usd: float | None
    tool_calls: int
    errors: int
    """Tool calls that failed."""


class Run(Frozen):
    eval_id: CaseId
    eval_name: str | None
    configuration: ArmName
    run_number: int
    status: Status
    result: RunFigures
    expectations: tuple[Verdict, ...]
    notes: tuple[str, ...]
    grader_model: str | None = None
    votes: int | None = None
    error: str | None
    reused: bool
    skill_loaded: bool | None
    limit: str | None
    ended_on_question: bool
    obstacles: tuple[Obstacle, ...]
    killed_commands: tuple[str, ...] = ()
    wrote_outside: tuple[str, ...] = ()
    refused: bool = False
    log: str | None
    outputs: str | None = None
    """The folder of its outputs, within the iteration."""


class Stats(Frozen):
    mean: float | None = None
    stddev: float | None = None
    min: int | float | None = None
    max: int | float | None = None


class ArmSummary(Sparse):
    pass_rate: Stats
    time_seconds: Stats
    tokens: Stats
    cost_usd: Stats = Stats()


class Delta(Sparse):
    """Means over cases of the arm under test minus the baseline, as signed strings."""

    pass_rate: str | None
    time_seconds: str | None
    tokens: str | None
    cost_usd: str | None = None


class RunSummary(Frozen):
    """Has a field named after each arm, beside `delta`."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[ArmName, ArmSummary] = Field(init=False)

    delta: Delta | None = None

    def __getitem__(self, arm: ArmName) -> ArmSummary:
        return self.__pydantic_extra__[arm]

    @model_serializer(mode="wrap")
    def _arms_first(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """The arms come first, because skill-creator's scripts take the first two keys for them."""
        fields: dict[str, Any] = serialize(self)
        delta = fields.pop("delta", None)
        return fields | {"delta": delta} if delta else fields


class Counts(Frozen):
    planned: int
    graded: int
    errored: int
    ungraded: int
    """Runs that finished with an assertion undecided."""
    review: int
    """Runs of cases that have nothing to grade."""

    @property
    def not_run(self) -> int:
        return self.planned - self.graded - self.errored - self.ungraded - self.review


class MissingRuns(Frozen):
    """Runs that belong in a lift and have no score, and what the lift could be if they had one."""

    runs: int
    lowest: float
    highest: float
    could_hurt: bool
    """The verdict would be `hurts` if they all went against the arm under test."""


class Lift(Frozen):
    mean: float
    p_value: float
    """Allows for the rounds of `--epochs auto`, and takes any missing runs at their least favourable."""
    verdict: Conclusion
    """Does it help on this suite?"""
    ci95: tuple[float, float] | None
    """Would it help on cases like these? Approximate, and never gated on."""
    cases: int
    """How many are in the lift: those that are not excluded and were graded in both arms."""
    epochs_to_settle: int | None = None
    cases_to_settle: int | None = None
    missing: MissingRuns | None = None

    @property
    def lowest(self) -> float:
        return self.missing.lowest if self.missing else self.mean

    @property
    def could_hurt(self) -> bool:
        return self.missing.could_hurt if self.missing else self.verdict == "hurts"


class Rounds(Frozen):
    """Where `--epochs auto` stands after the epochs that were run."""

    epochs: int
    max_epochs: int
    reason: Literal["verdict", "too_small", "max_epochs", "no_result", "unfinished"]
    """Why it stopped. `unfinished` means that another round is due."""
    lift_within: float | None = None
    """With `too_small`: how far from zero the lift could be, at about 95% confidence."""
    message: str


class Spread(Frozen):
    """Standard deviations of the pass rate."""

    across_epochs: float | None
    across_cases: float | None


class CaseArm(Frozen):
    pass_rates: tuple[float, ...]
    """One for each graded run."""
    mean: float | None
    pass_k: bool | None
    """pass^k, with k the epochs: whether every run passed every assertion. None unless all were graded."""
    missing: int = 0
    """Runs that should have a score and have none: errored, ungraded or not run."""


class CaseResult(PlannedCase):
    arms: dict[ArmName, CaseArm]
    lift: float | None
    """None if the case is excluded, or was not graded in both arms."""


class Overhead(Frozen):
    """What the skill adds to one run, over the baseline."""

    seconds: float | None
    tokens: float | None
    cost_usd: float | None
    cold_cost_usd: float | None
    warm_cost_usd: float | None


class Finding(Frozen):
    kind: str
    message: str
    cases: tuple[CaseId, ...] = ()


class GateResult(Frozen):
    name: str
    passed: bool
    message: str


class Benchmark(Frozen):
    schema_version: int = SCHEMA_VERSION
    metadata: Metadata
    complete: bool
    """Every planned run finished, and at least one was graded."""
    stopped: str | None
    lift: Lift | None
    preference: Preference | None = None
    rounds: Rounds | None = None
    run_summary: RunSummary
    counts: dict[ArmName, Counts]
    spread: dict[ArmName, Spread]
    overhead: Overhead | None
    spent: dict[str, Usage]
    """What this iteration paid for, by role, such as `agent` or `grader`, across resumes and regrades."""
    against_recorded: Lift | None
    """The arm under test against the runs that `validate --record` kept."""
    baseline_score: float | None
    """The recorded pass rate, unless the model or suite is known to differ."""
    gates: tuple[GateResult, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    cases: tuple[CaseResult, ...]
    runs: tuple[Run, ...]

    @property
    def baseline(self) -> ArmName | None:
        return self.metadata.baseline

    @property
    def pass_rate(self) -> float | None:
        return self.run_summary[self.metadata.treated].pass_rate.mean

    @property
    def pass_rate_range(self) -> tuple[float, float] | None:
        """The pass rate had every missing run scored 0, and had every one scored 1."""
        if (rate := self.pass_rate) is None:
            return None
        graded = self.counts[self.metadata.treated].graded
        missing = sum(case.arms[self.metadata.treated].missing for case in self.cases)
        lowest = rate * graded / (graded + missing)
        return round(lowest, 4), round(lowest + missing / (graded + missing), 4)

    @property
    def has_outdated_verdicts(self) -> bool:
        """Whether `grade` changed a case's assertions, and could not apply them to all of its runs."""
        return any(case.task_key and not case.key for case in self.cases)

    @property
    def below_its_score(self) -> bool:
        """Whether the pass rate is below `baseline_score`, at two decimals, whatever the missing runs scored."""
        score, rates = self.baseline_score, self.pass_rate_range
        return score is not None and rates is not None and round(rates[1], 2) < round(score, 2)

    @property
    def exit_code(self) -> int:
        return 3 if not self.complete else 0 if all(gate.passed for gate in self.gates) else 1
