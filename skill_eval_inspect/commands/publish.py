"""Writes an iteration's reports."""

import os
import warnings
from collections.abc import Callable
from pathlib import Path

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.reports.iteration_page import iteration_page
from skill_eval_inspect.reports.junit import junit
from skill_eval_inspect.reports.markdown import markdown
from skill_eval_inspect.results.aggregate import aggregate
from skill_eval_inspect.results.history import JSON_MARK, MARKDOWN_MARK, SUMMARY, Summary, keep_original
from skill_eval_inspect.results.iteration import Iteration
from skill_eval_inspect.results.workspace import ResultsFolder


def publish(iteration: Iteration, workspace: ResultsFolder | None = None) -> Benchmark:
    """With a workspace, the page also shows the trend and the previous iteration's feedback."""
    manifest, records = iteration.read()
    benchmark, folder = aggregate(manifest, records), iteration.folder
    if manifest.foreign:
        for name, mark in {"benchmark.json": JSON_MARK, "benchmark.md": MARKDOWN_MARK, SUMMARY: JSON_MARK}.items():
            keep_original(folder / name, mark)
    write_atomically(folder / "benchmark.json", benchmark.model_dump_json(indent=2))
    write_atomically(folder / "benchmark.md", markdown(benchmark))
    write_atomically(folder / "junit.xml", junit(benchmark))
    number = Iteration(folder.resolve()).number  # It may have been reached through `iteration-latest`.
    summary = None if number is None else Summary.of(number, benchmark)
    if summary:
        summary.write(folder)
    write_atomically(folder / "report.html", iteration_page(benchmark, iteration, manifest, workspace, summary))
    return benchmark


def append_step_summary(benchmark: Benchmark, warn: Callable[[str], None] = warnings.warn) -> None:
    """Shows the result on the page of a GitHub Actions job. Elsewhere it does nothing."""
    if path := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with Path(path).open("a", encoding="utf-8") as summary:
                summary.write(f"\n{markdown(benchmark)}")
        except OSError as error:
            # A container often inherits the variable without the file, and the result stands all the same.
            warn(f"Could not append to GITHUB_STEP_SUMMARY: {error}")
