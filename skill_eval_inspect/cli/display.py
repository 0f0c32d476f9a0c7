"""Prints each kind of result."""

import sys
from collections.abc import Mapping
from functools import singledispatch
from pathlib import Path
from typing import IO

from rich.console import RenderableType

from skill_eval_inspect.authoring.audit_report import AuditReport
from skill_eval_inspect.authoring.init_report import InitReport
from skill_eval_inspect.config.settings import Config
from skill_eval_inspect.records.benchmark import Benchmark
from skill_eval_inspect.records.comparison import Comparison
from skill_eval_inspect.records.estimates import ComparisonEstimate, Estimate
from skill_eval_inspect.records.triggers import Drafted, ProbePlan, TriggerResult, TuneResult
from skill_eval_inspect.reports import trigger_terminal, trigger_wording, wording
from skill_eval_inspect.reports.comparison_terminal import show_comparison
from skill_eval_inspect.reports.console import console_for, one_line, plain, table
from skill_eval_inspect.reports.terminal import listed, show_benchmark, show_parts
from skill_eval_inspect.results.calibration import Calibration
from skill_eval_inspect.results.history import visible_folder
from skill_eval_inspect.results.workspace import ResultsFolder
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.quoting import located


@singledispatch
def show(result: object, config: Config) -> None:
    show_parts([plain(_in_brief(result))])


@show.register
def _benchmark(result: Benchmark, config: Config) -> None:
    show_benchmark(result, visible_folder(ResultsFolder(config.workspace), result.metadata.iteration or 0))


@show.register
def _estimate(result: Estimate, config: Config) -> None:
    fixtures = [f"case {case}: {listing(paths, 20)}" for case, paths in result.fixtures.items()]
    staged = listed("The skill's files, which go into its arm's sandboxes", result.staged)
    show_parts([*staged, *listed("Fixtures", fixtures), *_left_out(result), plain(_planned(result))])


@show.register
def _comparison_estimate(result: ComparisonEstimate, config: Config) -> None:
    total = f"In all, {counted(result.runs, 'run')} in {counted(len(result.cells), 'cell')}: {_cost(result.cost_usd)}."
    show_parts([*_left_out(result.cells[0]), *(plain(_planned(cell)) for cell in result.cells), plain(total, "bold")])


def _left_out(result: Estimate) -> list[RenderableType]:
    excluded = [f"case {case}: {why}" for case, why in result.excluded.items()]
    return [*listed("Cannot run", result.blocked), *listed("Excluded from the lift", excluded)]


def _planned(result: Estimate) -> str:
    effort = f", {result.effort} effort" if result.effort else ""
    return (
        f"{result.skill_name}: {counted(result.cases, 'case')} x {counted(len(result.arms), 'arm')} x "
        f"{counted(result.epochs, 'epoch')} = {counted(result.runs, 'run')} on {result.model} "
        f"({result.agent} agent, {result.delivery}{effort}).\n"
        f"About {counted(result.agent_calls, 'agent call')} and {counted(result.grader_calls, 'grader call')}: "
        f"{_cost(result.cost_usd)} ({result.basis})."
    )


def _cost(dollars: float | None) -> str:
    return "its cost is unknown" if dollars is None else f"roughly {wording.dollars(dollars)}"


@show.register
def _calibration(result: Calibration, config: Config) -> None:
    lines = [
        f"{c.run_id}: {one_line(c.text, 120)}\n"
        f"  You: {'pass' if c.reviewer else 'fail'}. Grader: {one_line(c.evidence, 200)}"
        for c in result.disagreements
    ]
    kappa = "undefined, as all verdicts are alike" if result.kappa is None else f"{result.kappa:.2f}"
    summary = (
        f"{result.grader_model} agrees with you on {wording.percent(result.agreement)} of "
        f"{counted(result.verdicts, 'verdict')}; kappa is {kappa}."
    )
    if result.undecided:
        summary += f" It left {result.undecided} undecided."
    unused = [f"{c.run_id}: {one_line(c.text, 120)}\n  {c.reason}" for c in result.unused]
    if unused:
        summary += f" {counted(len(unused), 'verdict')} of yours could not be used."
    show_parts([*listed("Disagreements", lines), *listed("Not used", unused), plain(summary, "bold")])


@show.register
def _authoring(result: InitReport | AuditReport, config: Config) -> None:
    show_parts([], result.text)


@show.register
def _comparison(result: Comparison, config: Config) -> None:
    show_comparison(result, config.workspace / f"compare-{result.number}")


@show.register
def _trigger(result: TriggerResult, config: Config) -> None:
    trigger_terminal.show_trigger(result)


@show.register
def _tune(result: TuneResult, config: Config) -> None:
    trigger_terminal.show_tune(result)


def show_batch(rows: Mapping[str, object], stream: IO[str] | None = None) -> None:
    """One line for each skill: its result, or why it has none."""
    console, shown = console_for(stream or sys.stdout), table("Skill", "Exit")
    shown.add_column("Result")
    for name, row in rows.items():
        shown.add_row(plain(name), str(getattr(row, "exit_code", "")), plain(_in_brief(row)))
    if len(rows) == 1 and isinstance(row, str):
        console.print(plain(f"{name} {row}"), soft_wrap=True)
    else:
        console.print("", shown if rows else "No skill has changed.", sep="\n")


def _in_brief(row: object) -> str:
    if isinstance(row, Benchmark):
        costs = [used.cost_usd for used in row.spent.values()]
        cost = "" if None in costs or not costs else f" Spent {wording.dollars(sum(filter(None, costs)))}."
        return f"{wording.percent(row.pass_rate)}. {wording.headline(row)}{cost}"
    if isinstance(row, InitReport | AuditReport):
        return row.headline
    if isinstance(row, Comparison):
        return " ".join(row.conclusions)
    if isinstance(row, Estimate | ComparisonEstimate):
        return f"{counted(row.runs, 'run')}, {wording.dollars(row.cost_usd)}"
    if isinstance(row, Calibration):
        return f"agreement {wording.percent(row.agreement)}"
    if isinstance(row, TriggerResult | TuneResult):
        return trigger_wording.headline(row)
    if isinstance(row, Drafted):
        return f"{row.model} drafted {row.queries} queries into {located(Path(row.path))}. Review them before use."
    return row.sentence if isinstance(row, ProbePlan) else str(row)
