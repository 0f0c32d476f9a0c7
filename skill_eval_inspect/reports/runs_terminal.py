"""Prints runs' steps and verdicts on the terminal, for `show`."""

import sys
import textwrap
from collections.abc import Iterator

from rich.text import Text

from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.reports.console import console_for, plain
from skill_eval_inspect.reports.run_details import NumberedStep, RunDetails, ShownRuns
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.text.counting import counted, listing
from skill_eval_inspect.text.shortening import clip

_CHARACTERS = 4000
_MARKS = {True: ("PASS", "green"), False: ("FAIL", "bold red"), None: ("UNDECIDED", "yellow")}


def show_runs(shown: ShownRuns) -> None:
    console = console_for(sys.stdout)
    for run in shown.runs:
        console.print(Text("\n").join(_lines(run)), "", sep="\n", soft_wrap=True)
    whole = " Long texts are shortened here; --json has them whole." if shown.runs else ""
    console.print(plain(f"{counted(len(shown.runs), 'run')} shown.{whole}", "dim"), soft_wrap=True)


def _lines(run: RunDetails) -> Iterator[Text]:
    score = percent(run.pass_rate) if run.status == "graded" else run.status
    yield plain(f"== Case {run.case}, {run.arm}, epoch {run.epoch}: {score}", "bold")
    yield from (plain(note, "yellow") for note in (run.error, *run.notes) if note)
    if run.prompt:
        yield from (plain("Prompt", "bold"), _block(run.prompt))
    turns = {step.turn for step in run.steps}
    for before, step in zip((None, *run.steps), run.steps, strict=False):
        if not before or before.turn != step.turn:
            heading = "Steps" if len(turns) == 1 else f"Turn {step.turn}" if step.turn else "Earlier conversation"
            yield plain(heading, "bold")
        yield from _step(step)
    if run.answer and not (run.steps and run.steps[-1].text == run.answer):
        yield from (plain("Answer", "bold"), _block(run.answer))
    if run.files:
        yield plain("Files", "bold")
        yield _block(listing((f"{path} ({change})" for path, change in run.files.items()), 40))
    if run.verdicts:
        yield plain("Verdicts", "bold")
    for verdict in run.verdicts:
        yield from _verdict(verdict)


def _step(step: NumberedStep) -> Iterator[Text]:
    heading = plain(f"  {step.number}. {step.tool or step.kind}", "cyan")
    if step.subagent:
        heading += plain(f" (subagent {step.subagent})", "dim")
    if step.kind == "mock":
        heading += plain(" (mocked)", "dim")
    yield heading + plain(" FAILED", "bold red") if step.failed else heading
    yield _block(step.text or step.readable_input, "     ")
    if step.is_call:
        yield _block(step.output or "(no output)", "     | ", "red" if step.failed else "dim")


def _verdict(verdict: Verdict) -> Iterator[Text]:
    facts = [verdict.by, verdict.step and f"step {verdict.step}", verdict.file, not verdict.counted and "not counted"]
    source = ", ".join(str(fact) for fact in facts if fact)
    yield plain("  ") + plain(*_MARKS[verdict.passed]) + plain(f" {verdict.text} ") + plain(f"({source})", "dim")
    if verdict.evidence not in ("", verdict.file):
        yield _block(verdict.evidence, "       ", "dim")


def _block(text: str, margin: str = "  ", style: str = "") -> Text:
    """Every line is indented, so that what a model wrote cannot pass for one of our headings."""
    return plain(textwrap.indent(clip(text.rstrip(), _CHARACTERS).expandtabs(4), margin, lambda _: True), style)
