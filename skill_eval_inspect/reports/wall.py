"""The page's table of marks: a row for each of a case's assertions, and a column for each of its runs."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.reports.grid import Slot

_STATES = {True: "pass", False: "fail", None: "undecided"}


class Mark(NamedTuple):
    state: str
    position: int | None = None
    """Of the verdict among its run's."""


class AssertionRow(NamedTuple):
    text: str
    cells: list[Mark]
    sample: Verdict | None
    """Any one of its verdicts, for the weight and whether it counts."""


def rows_of(slots: Sequence[Slot]) -> list[AssertionRow]:
    """Runs are matched by the assertion's text, since one arm may have assertions that the other lacks."""
    positions = [_positions([e.text for e in slot.run.expectations] if slot.run else []) for slot in slots]
    keys = dict.fromkeys(key for found in positions for key in found) or _positions(slots[0].case.assertions)
    rows = []
    for key in keys:
        cells, sample = [], None
        for slot, found in zip(slots, positions, strict=True):
            if slot.run is None or slot.run.error:
                cells.append(Mark("error" if slot.run else "missing"))
            elif key in found:
                sample = slot.run.expectations[found[key]]
                cells.append(Mark(_STATES[sample.passed], found[key]))
            else:
                cells.append(Mark("absent"))
        rows.append(AssertionRow(key[0], cells, sample))
    return rows


def _positions(texts: Sequence[str]) -> dict[tuple[str, int], int]:
    """Two assertions of a case may read the same, so each is keyed by its text and which of those it is."""
    seen: Counter[str] = Counter()
    positions = {}
    for position, text in enumerate(texts):
        seen[text] += 1
        positions[text, seen[text]] = position
    return positions
