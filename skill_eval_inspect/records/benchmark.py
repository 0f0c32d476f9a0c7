"""`benchmark.json`: the one model that every number in every report comes from."""

from typing import Any, Literal

from pydantic import SerializerFunctionWrapHandler, model_serializer

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId
from skill_eval_inspect.records.manifest import SCHEMA_VERSION, Metadata, PlannedCase
from skill_eval_inspect.records.runs import Obstacle, Status
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Expectation

Conclusion = Literal["helps", "hurts", "inconclusive"]


class Sparse(Frozen):
    """Leaves out the fields that were never set, as opposed to those known to be unknown."""

    @model_serializer(mode="wrap")
    def _only_those_set(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if name in self.model_fields_set}


class RunResult(Frozen):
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
    result: RunResult
    expectations: tuple[Expectation, ...]
    notes: tuple[str, ...]
    error: str | None
    reused: bool
    skill_loaded: bool | None
    limit: str | None
    ended_on_question: bool
    obstacles: tuple[Obstacle, ...]
    log: str | None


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
    """Means over cases of `with_skill` minus the baseline, as signed strings."""

    pass_rate: str | None
    time_seconds: str | None
    tokens: str | None
    cost_usd: str | None = None


class RunSummary(Sparse):
    with_skill: ArmSummary | None = None
    without_skill: ArmSummary | None = None
    old_skill: ArmSummary | None = None
    delta: Delta | None = None

    def __getitem__(self, arm: ArmName) -> ArmSummary:
        summary: ArmSummary = getattr(self, arm)
        return summary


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


class Lift(Frozen):
    mean: float
    p_value: float
    verdict: Conclusion
    """Does it help on this suite?"""
    ci95: tuple[float, float] | None
    """Would it help on cases like these? Approximate, and never gated on."""
    cases: int
    """How many were graded in both arms; no other is compared."""
    epochs_to_settle: int | None = None
    cases_to_settle: int | None = None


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


class CaseResult(PlannedCase):
    arms: dict[ArmName, CaseArm]
    lift: float | None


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
    run_summary: RunSummary
    counts: dict[ArmName, Counts]
    spread: dict[ArmName, Spread]
    overhead: Overhead | None
    spent: dict[str, Usage]
    """What this iteration paid for, by role: `agent`, `grader`, `user` and `retried`. Reused runs are free."""
    against_recorded: Lift | None
    """`with_skill` against the runs that `validate --record` kept."""
    baseline_score: float | None
    """The recorded pass rate, unless the model or suite is known to differ."""
    gates: tuple[GateResult, ...] = ()
    notes: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    cases: tuple[CaseResult, ...]
    runs: tuple[Run, ...]

    @property
    def baseline(self) -> ArmName | None:
        return next((arm for arm in self.metadata.arms if arm != "with_skill"), None)

    @property
    def pass_rate(self) -> float | None:
        return self.run_summary.with_skill.pass_rate.mean if self.run_summary.with_skill else None

    @property
    def below_its_score(self) -> bool:
        """At the two decimals that a `baseline_score` is often written with."""
        score, rate = self.baseline_score, self.pass_rate
        return score is not None and rate is not None and round(rate, 2) < round(score, 2)

    @property
    def exit_code(self) -> int:
        return 3 if not self.complete else 0 if all(gate.passed for gate in self.gates) else 1
