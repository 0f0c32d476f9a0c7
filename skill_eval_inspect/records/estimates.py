"""The results of `--dry-run`."""

from typing import ClassVar, Self

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName


class Estimate(Frozen):
    skill_name: str
    model: str
    grader_model: str
    agent: str
    delivery: str
    effort: str | None
    arms: tuple[ArmName, ...]
    cases: int
    epochs: int
    runs: int
    """Before any baseline run is reused."""
    agent_calls: int
    grader_calls: int
    cost_usd: float | None
    basis: str
    staged: tuple[str, ...]
    """The skill's files that go into the sandbox."""
    fixtures: dict[str, tuple[str, ...]]
    blocked: tuple[str, ...]
    excluded: dict[str, str]
    """Why each of these cases would stay out of the lift."""
    exit_code: ClassVar[int] = 0


class ComparisonEstimate(Frozen):
    cells: tuple[Estimate, ...]
    runs: int
    cost_usd: float | None
    exit_code: ClassVar[int] = 0

    @classmethod
    def of(cls, cells: list[Estimate]) -> Self:
        costs = [cell.cost_usd for cell in cells]
        cost = None if None in costs else sum(filter(None, costs))
        return cls(cells=tuple(cells), runs=sum(cell.runs for cell in cells), cost_usd=cost)
