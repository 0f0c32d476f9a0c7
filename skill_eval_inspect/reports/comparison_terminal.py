"""Prints the result of `compare` on the terminal."""

from pathlib import Path

from rich.console import RenderableType

from skill_eval_inspect.records.comparison import Cell, Comparison
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.console import one_line, plain, table
from skill_eval_inspect.reports.terminal import VERDICT_STYLES, conclusion, show_parts
from skill_eval_inspect.text.quoting import located

COLUMNS = ("With skill", "Baseline", "Lift", "Time per run", "Cost per run")
_CASES = 15


def figures_of(cell: Cell) -> list[str]:
    """One for each of `COLUMNS`."""
    rates = map(wording.percent, (cell.pass_rate, cell.baseline_pass_rate))
    return [*rates, wording.points(cell.lift), wording.seconds(cell.time_seconds), wording.dollars(cell.cost_usd)]


def remarks_on(cell: Cell, comparison: Comparison) -> list[str]:
    remarks = {
        "highest pass rate": cell.label == comparison.best,
        "cheapest that is not worse": cell.label == comparison.cheapest,
        "worse than the best": cell.worse_than_best,
        "incomplete": not cell.complete,
    }
    return [remark for remark, holds in remarks.items() if holds]


def show_comparison(comparison: Comparison, folder: Path) -> None:
    cells = table("Cell", *COLUMNS, "Verdict", "Iteration")
    cells.columns[0].overflow = "fold"
    for number, cell in enumerate(comparison.cells, 1):
        label = plain(f"{number}  {cell.label}" + ("" if cell.complete else " (incomplete)"))
        verdict = plain(cell.verdict or "", VERDICT_STYLES.get(cell.verdict or "", ""))
        cells.add_row(label, *figures_of(cell), verdict, str(cell.iteration or ""))
    parts: list[RenderableType] = [cells]
    if differing := comparison.differing_cases:
        cases = table("Cases on which cells differ", *(f"Cell {n}" for n in range(1, len(comparison.cells) + 1)))
        for case in differing[:_CASES]:
            cases.add_row(plain(one_line(case.label, 50)), *map(wording.percent, case.pass_rates))
        if differing[_CASES:]:
            cases.add_row(f"{len(differing) - _CASES} more are in the report.")
        parts.append(cases)
    gates = [
        gate.model_copy(update={"name": f"{gate.name} ({cell.label})"})
        for cell in comparison.cells
        for gate in cell.gates
    ]
    ending = conclusion([plain(sentence, "bold") for sentence in comparison.conclusions], comparison.spent, gates)
    show_parts([*parts, ending], f"Report  {located(folder)}/report.html")
