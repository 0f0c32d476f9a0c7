"""`comparison.json`: one suite under several models, agents, deliveries or efforts, side by side."""

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.benchmark import Conclusion, GateResult
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.records.manifest import SCHEMA_VERSION
from skill_eval_inspect.records.usage import Usage


class Cell(Frozen):
    """One combination, which is an ordinary iteration. Time and cost are the agent's means for one run."""

    label: str
    """The settings in which it differs from the other cells."""
    model: str | None
    agent: str | None
    delivery: str | None
    effort: str | None
    iteration: int | None
    complete: bool
    pass_rate: float | None
    baseline_pass_rate: float | None
    lift: float | None
    p_value: float | None
    """The lift's, adjusted for the number of cells."""
    verdict: Conclusion | None
    time_seconds: float | None
    cost_usd: float | None
    baseline_cost_usd: float | None
    worse_than_best: bool
    """Its pass rate is measurably below the best cell's, allowing for the number of pairs of cells."""
    gates: tuple[GateResult, ...]


class DifferingCase(Frozen):
    id: CaseId
    label: str
    pass_rates: tuple[float | None, ...]
    """With the skill, in the order of the cells."""


class Comparison(Frozen):
    schema_version: int = SCHEMA_VERSION
    number: int
    """The N of its folder, `compare-N`."""
    skill_name: str
    skill_path: str | None
    grader_model: str | None
    timestamp: str | None
    cells: tuple[Cell, ...]
    best: str | None
    """The label of the cell with the highest pass rate."""
    cheapest: str | None
    """The label of the cheapest cell that is not measurably worse than the best. None if a cost is unknown."""
    conclusions: tuple[str, ...]
    """What the comparison shows, a sentence each."""
    differing_cases: tuple[DifferingCase, ...]
    """Those whose pass rate is not the same in every cell, widest gap first. No test is made of single cases."""
    spent: dict[str, Usage]

    @property
    def exit_code(self) -> int:
        if not all(cell.complete for cell in self.cells):
            return 3
        return 0 if all(gate.passed for cell in self.cells for gate in cell.gates) else 1
