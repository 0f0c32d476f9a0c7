"""What the terminal and the page both say of a `trigger` or `tune` result."""

from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.records.triggers import Outcome, QueryResult, TriggerResult, TuneResult
from skill_eval_inspect.reports.wording import percent
from skill_eval_inspect.results.advice import Advice


class NextStep(NamedTuple):
    advice: str
    command: str | None = None


def headline(result: TriggerResult | TuneResult) -> str:
    return ("" if result.complete else "Incomplete. ") + _finding(result)


def _finding(result: TriggerResult | TuneResult) -> str:
    if isinstance(result, TuneResult):
        if result.applied:
            return "SKILL.md has the new description."
        return "A better description was found." if result.improved else "The original description stays."
    rates = {"fires": result.overall.sensitivity, "stays silent": result.overall.specificity}
    said = [f"{verb} {percent(rate)} of the time that it should" for verb, rate in rates.items() if rate is not None]
    return f"The skill {', and '.join(said)}." if said else "No probe finished, so there is no result."


def fired(query: QueryResult) -> str:
    """How many probes fired, of those that finished."""
    return f"{query.fired}/{query.probes - query.errors}"


def deciding_queries(result: TuneResult) -> list[tuple[QueryResult, QueryResult]]:
    """Each query under the original and under the new description, where they differ. The largest change is first."""
    original, winner = (
        {
            (query.prompt, query.should_trigger): query
            for round_ in result.rounds
            for candidate in round_.candidates
            if candidate.description == description
            for query in candidate.queries
            if query.rate is not None
        }
        for description in (result.original, result.description)
    )
    pairs = [(old, winner[key]) for key, old in original.items() if key in winner and winner[key].rate != old.rate]
    return sorted(pairs, key=lambda pair: -abs((pair[0].rate or 0) - (pair[1].rate or 0)))


def next_step(result: TuneResult, *, relative: bool = False) -> NextStep:
    advice = Advice.for_probes(Path(result.folder or "."), result.skill_path, relative=relative)
    if result.applied:
        return NextStep("Read the change to SKILL.md, and commit it.")
    if not result.complete:
        return NextStep(
            f"To finish the search, repeat the command that started it, with --resume --iter {advice.number}."
        )
    if result.improved:
        command = advice.on_skill("tune", "--apply")
        return NextStep("To write the new description into SKILL.md, with no model call:", command)
    return NextStep("SKILL.md needs no change from this search.")


def transcripts(result: Outcome, *, relative: bool = False) -> str:
    return Advice(Path(result.folder or ".").resolve(), None, relative=relative).reading("view")
