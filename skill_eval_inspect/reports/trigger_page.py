"""The `report.html` of `trigger` and `tune`."""

import difflib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from skill_eval_inspect.atomic import write_atomically
from skill_eval_inspect.records.triggers import Measurement, QueryResult, TriggerResult, TuneResult
from skill_eval_inspect.reports import trigger_wording
from skill_eval_inspect.reports.page import render


class _Column(NamedTuple):
    label: str
    measurement: Measurement
    dropped: bool = False
    chosen: bool = False


class _QueryRow(NamedTuple):
    query: QueryResult
    cells: list[QueryResult | None]


def write_trigger_page(folder: Path, result: TriggerResult | TuneResult) -> None:
    result = result.model_copy(update={"folder": str(folder)})
    columns = list(_columns(result)) if isinstance(result, TuneResult) else [_Column("Fired", result)]
    page = render(
        "trigger.html",
        ("page.css", "trigger.css", "theme.js"),
        result=result,
        words=trigger_wording,
        tuned=isinstance(result, TuneResult),
        columns=columns,
        rows=_rows(columns),
        word_diff=_word_diff,
    )
    write_atomically(folder / "report.html", page)


def _columns(result: TuneResult) -> Iterator[_Column]:
    for round_ in result.rounds:
        for position, candidate in enumerate(round_.candidates, 1):
            label = f"{round_.number}.{position}" if len(round_.candidates) > 1 else str(round_.number)
            chosen = result.improved and candidate.description == result.description
            yield _Column(f"Round {label}" if round_.number else "Original", candidate, candidate.dropped, chosen)


def _rows(columns: Sequence[_Column]) -> list[_QueryRow]:
    probed = [{(q.prompt, q.should_trigger): q for q in column.measurement.queries} for column in columns]
    queries = {key: query for found in probed for key, query in found.items()}
    return [_QueryRow(query, [found.get(key) for found in probed]) for key, query in queries.items()]


def _word_diff(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Runs of words, each with its element: `span` if both have it, `del` or `ins` if only the old or the new."""
    before, after = (re.findall(r"\s*(?:\w+|\S)", text) for text in (old, new))
    for kind, i, j, k, m in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        parts = {"span": after[k:m]} if kind == "equal" else {"del": before[i:j], "ins": after[k:m]}
        yield from ((tag, "".join(words)) for tag, words in parts.items() if words)
