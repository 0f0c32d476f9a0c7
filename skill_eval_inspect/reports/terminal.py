"""Prints a benchmark on the terminal."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from skill_eval_inspect.records.benchmark import Benchmark, GateResult
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.console import console_for, one_line, plain, table
from skill_eval_inspect.reports.figures import arm_headings, case_lift, figures, run_counts, spending
from skill_eval_inspect.results.advice import Advice
from skill_eval_inspect.results.naming import arm_name
from skill_eval_inspect.text.quoting import located

_FAILURES_SHOWN = 40
VERDICT_STYLES = {"helps": "green", "hurts": "red", "inconclusive": "yellow"}


def show_benchmark(benchmark: Benchmark, folder: Path) -> None:
    """The verdict comes last, where it stays in sight."""
    parts = [_cases(benchmark), _arms(benchmark), *_failures(benchmark), *listed("Findings", benchmark.notes)]
    advice = Advice.for_iteration(folder, relative=True)
    footer = [f"Report       {located(folder)}/report.html", f"Review       {advice.reading('report', '--open')}"]
    if any(run.result.failed and run.configuration == benchmark.metadata.treated for run in benchmark.runs):
        footer.append(f"Failed runs  {advice.reading('show', '--failed')}")
    if any(run.log for run in benchmark.runs):
        footer.append(f"Transcripts  {advice.reading('view')}")
    show_parts([*parts, _verdict(benchmark)], "\n".join(footer))


def show_parts(parts: Sequence[RenderableType], footer: str = "") -> None:
    """The footer is never wrapped, so that its paths and commands can be copied."""
    console = console_for(sys.stdout)
    for part in parts:
        console.print("", part, sep="\n", soft_wrap=isinstance(part, Text) and not console.is_terminal)
    if footer:
        console.print(plain(f"\n{footer}"), soft_wrap=True)


def listed(title: str, lines: Sequence[str]) -> Iterator[RenderableType]:
    if lines and not sys.stdout.isatty():
        yield plain("\n".join([title, *(f"- {line}" for line in lines)]))
    elif lines:
        grid = Table(
            box=None, show_header=False, padding=(0, 1, 0, 0), title=title, title_justify="left", title_style="bold"
        )
        for line in lines:
            grid.add_row("-", plain(line))
        yield grid


def conclusion(lines: list[Text], spent: dict[str, Usage], gates: Sequence[GateResult]) -> Text:
    marks = {True: ("pass", "green"), False: ("FAIL", "bold red")}
    judged = [plain(f"{marks[g.passed][0]} {g.name}: ", marks[g.passed][1]) + plain(g.message) for g in gates]
    return Text("\n").join(filter(None, [*lines, plain(spending(spent), "dim"), *judged]))


def _cases(benchmark: Benchmark) -> Table:
    paired = benchmark.metadata.baseline is not None
    shown = table("Case", *arm_headings(benchmark), *(["Lift"] if paired else []))
    for case in benchmark.cases:
        cells = [plain(wording.percent(arm.mean)) for arm in case.arms.values()]
        if paired:
            style = "yellow" if case.excluded else "" if not case.lift else "green" if case.lift > 0 else "red"
            cells.append(plain(case_lift(case), style))
        shown.add_row(plain(one_line(case.label, 50)), *cells)
    return shown


def _arms(benchmark: Benchmark) -> Table:
    paired = benchmark.metadata.baseline is not None
    shown = table("", *arm_headings(benchmark), *(["Difference"] if paired else []))
    for figure in figures(benchmark):
        shown.add_row(figure.name, *figure.arms, *([figure.difference] if paired else []))
    shown.add_row("Runs", *("\n".join(run_counts(benchmark, arm)) for arm in benchmark.metadata.arms))
    return shown


def _failures(benchmark: Benchmark) -> Iterator[RenderableType]:
    """Each failed assertion once, with its count in each arm and the evidence of one failure."""
    failed: dict[tuple[CaseId, str], dict[str, list[Verdict]]] = defaultdict(lambda: defaultdict(list))
    metadata = benchmark.metadata
    for run in sorted(benchmark.runs, key=lambda run: run.configuration != metadata.treated):
        for expectation in run.expectations:
            if expectation.passed is False:
                failed[run.eval_id, expectation.text][run.configuration].append(expectation)
    labels = {case.id: case.label for case in benchmark.cases}
    made = Counter((run.eval_id, run.configuration) for run in benchmark.runs if not run.error)
    lines = []
    for (case, text), arms in list(failed.items())[:_FAILURES_SHOWN]:
        first = next(iter(arms.values()))[0]
        where = ", ".join(f"{len(found)} of {made[case, arm]} {arm_name(metadata, arm)}" for arm, found in arms.items())
        note = "" if first.counted else "; not counted"
        lines.append(f"{labels[case]}: {one_line(text, 200)} ({where}{note})\n  {one_line(first.evidence, 300)}")
    if len(failed) > _FAILURES_SHOWN:
        lines.append(f"{len(failed) - _FAILURES_SHOWN} more are in the report.")
    yield from listed("Failed assertions", lines)


def _verdict(benchmark: Benchmark) -> Text:
    lift = benchmark.lift
    lines = [plain(wording.headline(benchmark), f"bold {VERDICT_STYLES[lift.verdict] if lift else ''}")]
    lines += [plain(caveat, "yellow") for caveat in wording.caveats(benchmark)]
    lines += [plain(f"{question} ", "dim") + plain(answer) for question, answer in wording.questions(benchmark)]
    lines += [plain(part.message) for part in (benchmark.rounds, benchmark.preference) if part]
    return conclusion(lines, benchmark.spent, benchmark.gates)
