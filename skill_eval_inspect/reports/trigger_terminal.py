"""Prints the results of `trigger` and `tune` on the terminal."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import RenderableType
from rich.table import Table

from skill_eval_inspect.records.triggers import Scores, TriggerResult, TuneResult
from skill_eval_inspect.reports import wording
from skill_eval_inspect.reports.console import one_line, plain, table
from skill_eval_inspect.reports.terminal import conclusion, listed, show_parts
from skill_eval_inspect.reports.trigger_wording import deciding_queries, fired, headline, next_step, transcripts
from skill_eval_inspect.text.counting import listing
from skill_eval_inspect.text.quoting import located

_DECIDING = 12


def show_trigger(result: TriggerResult) -> None:
    queries = table("Query", "Should fire", "Fired", "")
    for query in result.queries:
        style = "" if query.correct == 1 else "yellow" if query.correct or query.correct is None else "red"
        remarks = [f"taken by {name}" for name in query.taken_by if query.should_trigger]
        if query.errors:
            remarks.append(f"{query.errors} unknown")
        should = "yes" if query.should_trigger else "no"
        queries.add_row(
            plain(one_line(query.prompt, 70)), should, plain(fired(query), style), plain(", ".join(remarks))
        )
    rates = _scores("Split", {"tune": result.tune, "holdout": result.holdout, "overall": result.overall})
    _show(result, [queries, rates])


def show_tune(result: TuneResult) -> None:
    rounds = table("Round and description", "Tune", "Holdout")
    for round_ in result.rounds:
        for candidate in round_.candidates:
            holdout = "dropped" if candidate.dropped else wording.percent(candidate.holdout.balanced)
            label = plain(f"{round_.number:<2} {one_line(candidate.description, 70)}")
            rounds.add_row(label, wording.percent(candidate.tune.balanced), holdout)
    _show(result, [rounds, *_outcome(result), plain(result.reason)])


def _outcome(result: TuneResult) -> Iterator[RenderableType]:
    if fresh := result.confirmation:
        yield _scores(f"Fresh probes, {fresh.split} split", {"original": fresh.original, "winner": fresh.winner})
    if not result.improved:
        return
    changed = table("Query that it changes", "Should fire", "Fired before", "Fires now")
    for old, new in deciding_queries(result)[:_DECIDING]:
        style = "green" if (new.correct or 0) > (old.correct or 0) else "red"
        should = "yes" if old.should_trigger else "no"
        changed.add_row(plain(one_line(old.prompt, 70)), should, fired(old), plain(fired(new), style))
    if changed.rows:
        yield changed
    yield plain("Old description\n", "bold") + plain(result.original, "not bold")
    yield plain("New description\n", "bold") + plain(result.description, "not bold green")


def _show(result: TriggerResult | TuneResult, parts: list[RenderableType]) -> None:
    lines = [plain(headline(result), "bold")]
    if result.neighbors:
        lines.append(plain(f"Offered beside it: {listing(result.neighbors, 10)}.", "dim"))
    footer = [f"Report       {located(Path(result.folder or '.'))}/report.html"]
    footer.append(f"Transcripts  {transcripts(result, relative=True)}")
    if isinstance(result, TuneResult):
        footer.append("\n  ".join(filter(None, next_step(result, relative=True))))
    show_parts(
        [*parts, *listed("Notes", result.notes), conclusion(lines, result.spent, result.gates)], "\n".join(footer)
    )


def _scores(heading: str, rows: dict[str, Scores]) -> Table:
    shown = table(heading, "Sensitivity", "Specificity", "Balanced", "Queries")
    shown.caption, shown.caption_justify = "In brackets: 95% intervals.", "left"
    for name, scores in rows.items():
        rates = (
            (scores.sensitivity, scores.sensitivity_ci95),
            (scores.specificity, scores.specificity_ci95),
            (scores.balanced, scores.balanced_ci95),
        )
        cells = (wording.percent(rate) + (f" ({wording.interval(ci)})" if ci else "") for rate, ci in rates)
        shown.add_row(name, *cells, str(scores.queries))
    return shown
