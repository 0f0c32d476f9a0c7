"""The result documents of `trigger` and `tune`."""

from typing import ClassVar, Literal

from pydantic import Field

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.benchmark import GateResult
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.records.usage import Usage

Split = Literal["tune", "holdout", "test"]


class QueryResult(Frozen):
    prompt: str
    should_trigger: bool
    split: Split | None = None
    fired: int
    probes: int
    """All that were sent, errors included."""
    errors: int
    """Probes whose outcome is unknown: neither a miss nor a correct silence."""
    taken_by: dict[str, int] = Field(default_factory=dict)
    """The other skills that the agent loaded in probes where ours did not fire."""

    @property
    def rate(self) -> float | None:
        return self.fired / known if (known := self.probes - self.errors) else None

    @property
    def correct(self) -> float | None:
        """The share of its probes that did the right thing."""
        return self.rate if self.rate is None or self.should_trigger else 1 - self.rate


class Scores(Frozen):
    """Means over queries, each with a 95% interval over queries. A rate with nothing behind it is None."""

    sensitivity: float | None
    specificity: float | None
    balanced: float | None
    sensitivity_ci95: tuple[float, float] | None
    specificity_ci95: tuple[float, float] | None
    balanced_ci95: tuple[float, float] | None
    queries: int


class Measurement(Frozen):
    """One description, probed."""

    description: str
    overall: Scores
    tune: Scores
    holdout: Scores
    queries: tuple[QueryResult, ...]


class Outcome(Frozen):
    schema_version: int = SCHEMA_VERSION
    skill_name: str
    model: str
    agent: str
    timestamp: str
    epochs: int
    complete: bool
    stopped: str | None = None
    spent: dict[str, Usage] = Field(default_factory=dict)
    gates: tuple[GateResult, ...] = ()
    notes: tuple[str, ...] = ()
    neighbors: tuple[str, ...] = ()
    """The other skills that the agent was offered."""
    skill_path: str | None = None
    folder: str | None = None
    """Where the result, its page and its logs are stored."""

    @property
    def exit_code(self) -> int:
        return 3 if not self.complete else 0 if all(gate.passed for gate in self.gates) else 1


class TriggerResult(Outcome, Measurement):
    pass


class Candidate(Measurement):
    """Its `queries` are only those on which it was probed."""

    dropped: bool = False
    """It lost on the tune split and was not probed on holdout."""


class Round(Frozen):
    number: int
    """0 measures the original."""
    candidates: tuple[Candidate, ...]


class Confirmation(Frozen):
    """The original and the winner probed again on fresh samples. These are the figures to quote."""

    split: Split
    original: Scores
    winner: Scores
    p_value: float
    optimistic: bool
    """The same queries chose the winner, because the set is too small for a third split."""


class TuneResult(Outcome):
    original: str
    description: str
    """The one to use: the original unless `improved`."""
    improved: bool
    reason: str
    """Why tuning stopped, and why the winner was or was not taken."""
    confirmation: Confirmation | None
    applied: bool = False
    rounds: tuple[Round, ...]


class ProbePlan(Frozen):
    """What `trigger` or `tune` is about to send."""

    model: str
    probes: int
    at_most: bool
    cost_usd: float | None
    exit_code: ClassVar[int] = 0

    @property
    def sentence(self) -> str:
        cost = "" if self.cost_usd is None else f", roughly ${self.cost_usd:.2f}"
        return f"Planned: {'at most ' * self.at_most}{self.probes:,} probes of 1 to 5 calls each on {self.model}{cost}."


class Drafted(Frozen):
    path: str
    queries: int
    model: str
    exit_code: ClassVar[int] = 0
