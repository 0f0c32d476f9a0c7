"""The results of `trigger` and `tune` on the terminal."""

import difflib
import textwrap
from pathlib import Path

from rich.table import Table
from rich.text import Text

from skill_eval_inspect.records.triggers import Outcome, Scores, TriggerResult, TuneResult
from skill_eval_inspect.reports.console import one_line, plain, table
from skill_eval_inspect.reports.terminal import conclusion, listed, show_parts
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.text.quoting import located


def show_trigger(result: TriggerResult) -> None:
    queries = table("Query", "should fire", "fired", "")
    for query in result.queries:
        style = "" if query.correct == 1 else "yellow" if query.correct or query.correct is None else "red"
        remarks = [f"taken by {name}" for name in query.taken_by if query.should_trigger]
        remarks += [f"{query.errors} unknown"] * bool(query.errors)
        fired = plain(f"{query.fired}/{query.probes - query.errors}", style)
        queries.add_row(
            plain(one_line(query.prompt, 70)),
            "yes" if query.should_trigger else "no",
            fired,
            plain(", ".join(remarks)),
        )
    rates = _scores("Split", {"tune": result.tune, "holdout": result.holdout, "overall": result.overall})
    _show(result, [queries, rates], headline(result))


def show_tune(result: TuneResult) -> None:
    rounds = table("Round and description", "tune", "holdout")
    for round in result.rounds:
        for candidate in round.candidates:
            holdout = "dropped" if candidate.dropped else percent(candidate.holdout.balanced)
            rounds.add_row(
                plain(f"{round.number}  {one_line(candidate.description, 70)}"),
                percent(candidate.tune.balanced),
                holdout,
            )
    parts: list[Table | Text] = [rounds]
    if fresh := result.confirmation:
        parts.append(
            _scores(f"Fresh probes, {fresh.split} split", {"original": fresh.original, "winner": fresh.winner})
        )
    if result.improved:
        before, after = (textwrap.wrap(text, 76) for text in (result.original, result.description))
        lines = difflib.unified_diff(before, after, "description", "tuned", lineterm="", n=20)
        parts.append(Text("\n").join(plain(line, {"+": "green", "-": "red"}.get(line[0], "")) for line in lines))
    _show(result, [*parts, plain(result.reason)], headline(result))


def headline(result: TriggerResult | TuneResult) -> str:
    if isinstance(result, TuneResult):
        better = (
            "SKILL.md has the new description."
            if result.applied
            else "A better description was found; --apply writes it."
        )
        return better if result.improved else "The original description stays."
    if result.overall.balanced is None:
        return "There is no balanced score."
    return f"{'' if result.complete else 'Incomplete. '}The balanced score is {percent(result.overall.balanced)}."


def _show(result: Outcome, parts: list[Table | Text], verdict: str) -> None:
    ending = conclusion([plain(verdict, "bold")], result.spent, result.gates)
    show_parts(
        [*parts, *listed("Notes", result.notes), ending], f"Report  {located(Path(result.folder or '.'))}/report.html"
    )


def _scores(heading: str, rows: dict[str, Scores]) -> Table:
    shown = table(heading, "sensitivity", "specificity", "balanced", "queries")
    for name, scores in rows.items():
        rates = (
            (scores.sensitivity, scores.sensitivity_ci95),
            (scores.specificity, scores.specificity_ci95),
            (scores.balanced, scores.balanced_ci95),
        )
        cells = (percent(rate) + (f" ({ci[0] * 100:.0f} to {ci[1] * 100:.0f})" if ci else "") for rate, ci in rates)
        shown.add_row(name, *cells, str(scores.queries))
    return shown
