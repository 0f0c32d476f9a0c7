"""The `report.html` of `compare`."""

import math
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.records.comparison import Cell, Comparison
from skill_eval_inspect.reports.comparison_terminal import COLUMNS, figures_of, remarks_on
from skill_eval_inspect.reports.links import link_to
from skill_eval_inspect.reports.page import render
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.workspace import ResultsFolder


class PlotPoint(NamedTuple):
    across: float
    """From 0 to 100, for its cost."""
    pass_rate: float
    cost_usd: float


class PlottedCell(NamedTuple):
    number: int
    cell: Cell
    with_skill: PlotPoint | None
    baseline: PlotPoint | None


def write_comparison_page(folder: Path, comparison: Comparison) -> None:
    """`folder` is the comparison's own, in the workspace that holds its cells' iterations."""
    workspace, ticks = ResultsFolder(folder.resolve().parent), _cost_ticks(comparison)

    def point(rate: float | None, cost: float | None) -> PlotPoint | None:
        return (
            PlotPoint(round(100 * cost / ticks[-1], 2), rate, cost)
            if ticks and rate is not None and cost is not None
            else None
        )

    cells = [
        PlottedCell(
            n, cell, point(cell.pass_rate, cell.cost_usd), point(cell.baseline_pass_rate, cell.baseline_cost_usd)
        )
        for n, cell in enumerate(comparison.cells, 1)
    ]
    numbers = [cell.iteration for cell in comparison.cells if cell.iteration is not None]
    page = render(
        "comparison.html",
        ("page.css", "plots.css", "comparison.css", "theme.js"),
        comparison=comparison,
        cells=cells,
        ticks=ticks,
        decimals=max(2, -math.floor(math.log10(ticks[1]))) if ticks else 0,
        columns=COLUMNS,
        figures_of=figures_of,
        remarks_on=remarks_on,
        links={number: link_to(workspace, number, folder.resolve()) for number in numbers},
        reviews={number: Advice(workspace.folder, number).reading("report", "--open") for number in numbers},
    )
    write_atomically(folder / "report.html", page)


def _cost_ticks(comparison: Comparison) -> list[float]:
    """Round amounts from zero to just past the dearest run. There are none if no cost is known to be above zero."""
    most = max((cost or 0 for cell in comparison.cells for cost in (cell.cost_usd, cell.baseline_cost_usd)), default=0)
    if most <= 0:
        return []
    unit = 10.0 ** math.floor(math.log10(most / 4))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor * 4 >= most * 0.999)
    return [step * n for n in range(math.ceil(most / step) + 1)]
