"""Writes an iteration's reports."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.reports.comparison_page import write_comparison_page
from skill_eval_inspect.reports.iteration_page import iteration_page
from skill_eval_inspect.reports.junit import junit
from skill_eval_inspect.reports.links import repair_links
from skill_eval_inspect.reports.markdown import markdown
from skill_eval_inspect.results.aggregate import benchmark_of
from skill_eval_inspect.results.archive import rotate
from skill_eval_inspect.results.history import Summary, visible_folder
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.locating import COMPARISON
from skill_eval_inspect.results.workspace import ResultsFolder


def publish(iteration: Iteration, workspace: ResultsFolder | None = None) -> Benchmark:
    """With a workspace, the page also shows the trend and the feedback on earlier iterations."""
    benchmark, folder = benchmark_of(iteration), iteration.folder
    write_atomically(folder / "benchmark.json", benchmark.model_dump_json(indent=2))
    write_atomically(folder / "benchmark.md", markdown(benchmark))
    write_atomically(folder / "junit.xml", junit(benchmark))
    number = Iteration(folder.resolve()).number  # It may have been reached through `iteration-latest`.
    summary = None if number is None else Summary.of(number, benchmark)
    if summary:
        summary.write(folder)
    write_atomically(folder / "report.html", iteration_page(benchmark, iteration, workspace, summary))
    return benchmark


def publish_comparison(folder: Path, comparison: Comparison) -> None:
    write_atomically(folder / COMPARISON, comparison.model_dump_json(indent=2))
    write_comparison_page(folder, comparison)


def archive_old(workspace: ResultsFolder, keep: int, warn: Callable[[str], None] = warnings.warn) -> None:
    """Archives all but the newest `keep` iterations, and repairs the links that lead to or from their reports."""
    if moved := rotate(workspace, keep, warn):
        later = [visible_folder(workspace, number) for number in workspace.numbers() if number >= min(moved)]
        for folder in [*later, *workspace.folder.glob("compare-*")]:
            try:
                repair_links(workspace, folder)
            except OSError as error:
                warn(f"Could not update the links in {folder / 'report.html'}: {error}")


def append_step_summary(benchmark: Benchmark, warn: Callable[[str], None] = warnings.warn) -> None:
    """Shows the result on the page of a GitHub Actions job. Elsewhere it does nothing."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("a", encoding="utf-8") as summary:
                summary.write(f"\n{markdown(benchmark)}")
        except OSError as error:
            # A container often inherits the variable without the file, and the result stands all the same.
            warn(f"Could not append to GITHUB_STEP_SUMMARY: {error}")
