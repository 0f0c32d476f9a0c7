"""A benchmark on the terminal."""

import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from skill_eval_inspect.records.benchmark import Benchmark, GateResult
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.records.usage import Usage
from skill_eval_inspect.records.verdicts import Expectation
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.console import console_for, one_line, plain, table
from skill_eval_inspect.reports.figures import spending
from skill_eval_inspect.text.quoting import located

_FAILURES_SHOWN = 40
_VERDICT_STYLES = {"helps": "green", "hurts": "red", "inconclusive": "yellow"}


def show_benchmark(benchmark: Benchmark, folder: Path) -> None:
    """The verdict comes last, where it stays in sight."""
    arms = [wording.ARM_NAMES[arm] for arm in benchmark.metadata.arms]
    parts = [_cases(benchmark, arms), _arms(benchmark), *_failures(benchmark), *listed("Findings", benchmark.notes)]
    where = located(folder)
    transcripts = f"\nTranscripts  skill-eval view {shlex.quote(where)}" * any(run.log for run in benchmark.runs)
    show_parts([*parts, _verdict(benchmark)], f"Report       {where}/report.html{transcripts}")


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


def _cases(benchmark: Benchmark, arms: list[str]) -> Table:
    shown = table("Case", *arms, *["lift"] * bool(benchmark.baseline))
    for case in benchmark.cases:
        rates = [wording.percent(arm.mean) for arm in case.arms.values()]
        style = "" if not case.lift else "green" if case.lift > 0 else "red"
        lift = [plain(wording.points(case.lift), style)] * bool(benchmark.baseline)
        shown.add_row(plain(one_line(case.label, 50)), *rates, *lift)
    return shown


def _arms(benchmark: Benchmark) -> Table:
    shown = table("Per run", "pass rate ± sd", "time", "tokens", "cost", "runs")
    for arm, counts in benchmark.counts.items():
        summary = benchmark.run_summary[arm]
        shown.add_row(
            wording.ARM_NAMES[arm],
            wording.rate_with_spread(summary.pass_rate),
            wording.seconds(summary.time_seconds.mean),
            wording.tokens(summary.tokens.mean),
            wording.dollars(summary.cost_usd.mean),
            wording.counted(counts),
        )
    return shown


def _failures(benchmark: Benchmark) -> Iterator[RenderableType]:
    """Each failed assertion once, with its count in each arm and the evidence of one failure."""
    failed: dict[tuple[CaseId, str], dict[str, list[Expectation]]] = defaultdict(lambda: defaultdict(list))
    for run in sorted(benchmark.runs, key=lambda run: run.configuration != "with_skill"):
        for expectation in run.expectations:
            if expectation.passed is False:
                failed[run.eval_id, expectation.text][wording.ARM_NAMES[run.configuration]].append(expectation)
    labels, epochs = {case.id: case.label for case in benchmark.cases}, benchmark.metadata.runs_per_configuration
    lines = []
    for (case, text), arms in list(failed.items())[:_FAILURES_SHOWN]:
        first = next(iter(arms.values()))[0]
        where = ", ".join(f"{len(found)} of {epochs} {arm}" for arm, found in arms.items())
        note = "" if first.counted else "; not counted"
        lines.append(f"{labels[case]}: {one_line(text, 200)} ({where}{note})\n  {one_line(first.evidence, 300)}")
    if len(failed) > _FAILURES_SHOWN:
        lines.append(f"{len(failed) - _FAILURES_SHOWN} more are in the report.")
    yield from listed("Failed assertions", lines)


def _verdict(benchmark: Benchmark) -> Text:
    lift = benchmark.lift
    lines = [plain(wording.headline(benchmark), f"bold {_VERDICT_STYLES[lift.verdict] if lift else ''}")]
    lines += (
        [plain(f"{question} ", "dim") + plain(answer) for question, answer in wording.questions(lift)] if lift else []
    )
    return conclusion(lines, benchmark.spent, benchmark.gates)
