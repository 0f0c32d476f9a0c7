"""The stopping rule of `--epochs auto`, as a function of an iteration's records."""

import math
from collections.abc import Sequence
from functools import partial

from skill_eval_inspect.records.benchmark import Rounds
from skill_eval_inspect.records.ids import OLD_SKILL
from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.runs import RunRecord
from skill_eval_inspect.results import statistics
from skill_eval_inspect.results.lift import CaseScores, extremes, graded_pairs, lift_of
from skill_eval_inspect.results.looks import looks
from skill_eval_inspect.results.scores import RunTable
from skill_eval_inspect.results.statistics import Pair
from skill_eval_inspect.text.counting import counted

SMALLEST_LIFT = 0.1
"""A lift nearer to zero than this is not worth more runs."""
Z_95 = 1.96


def first_round(max_epochs: int) -> int:
    """How many epochs to start with."""
    return looks(max_epochs)[0]


def next_round(manifest: Manifest, records: Sequence[RunRecord]) -> int | None:
    """How many epochs there should be in all after the next round, or None if there should be no other."""
    rounds = rounds_of(RunTable(manifest, records))
    if rounds is None or rounds.reason != "unfinished":
        return None
    return next(epochs for epochs in looks(rounds.max_epochs) if epochs > rounds.epochs)


def rounds_of(table: RunTable) -> Rounds | None:
    """None unless the iteration was run with `--epochs auto`."""
    metadata = table.manifest.metadata
    epochs, most = metadata.runs_per_configuration, metadata.max_epochs
    if most is None:
        return None
    tested = [(cases, lift) for cases in _comparisons(table) if (lift := lift_of(cases, epochs, most))]
    within = max((_largest_lift(cases) for cases, lift in tested if lift.verdict == "inconclusive"), default=None)
    stopped = f"Stopped after {epochs} of at most {counted(most, 'epoch')}"
    may_stop = epochs >= most or not _near_a_gate(table)
    ending = partial(Rounds, epochs=epochs, max_epochs=most)
    if not tested:
        return ending(reason="no_result", message=f"{stopped}: no case could be compared.")
    if may_stop and within is None:
        return ending(reason="verdict", message=f"{stopped}: the verdict is known.")
    if may_stop and within is not None and within < SMALLEST_LIFT:
        within = math.ceil(within * 100) / 100
        message = f"{stopped}: any lift is within ±{within:.2f}, which is too small to be worth more runs."
        return ending(reason="too_small", message=message, lift_within=within)
    if epochs >= most:
        return ending(reason="max_epochs", message=f"{stopped}, with no verdict. Add cases, or raise --max-epochs.")
    return ending(reason="unfinished", message=f"{stopped}, with more rounds due.")


def _comparisons(table: RunTable) -> list[list[CaseScores]]:
    """Those that must be settled: the one with the baseline, and any other that `--no-regression` is judged on."""
    manifest = table.manifest
    if manifest.gates.no_regression and manifest.baseline != OLD_SKILL:
        return [table.against_baseline(), table.against_recorded()]
    return [table.against_baseline()]


def _largest_lift(cases: Sequence[CaseScores]) -> float:
    """How far from zero the true lift could be, at about 95% confidence."""
    pairs = graded_pairs(cases)
    # Runs that all agree show no spread, which says little while they are few. So allow for one that would not agree.
    one_run = 1 / sum(len(pair.treated) for pair in pairs)
    seen = max(abs(statistics.mean_difference(filled)) for filled in extremes(cases))
    return seen + Z_95 * math.hypot(statistics.standard_error(pairs), one_run)


def _near_a_gate(table: RunTable) -> bool:
    """Whether chance could still carry the pass rate or the lift across the value of its gate."""
    manifest = table.manifest
    graded = (table.scores(case, manifest.metadata.treated).graded for case in manifest.cases)
    gated = [
        (manifest.gates.min_pass_rate, [Pair(scores, [0]) for scores in graded if scores]),
        (manifest.gates.min_lift, graded_pairs(table.against_baseline())),
    ]
    return any(
        abs(statistics.mean_difference(pairs) - least) < Z_95 * statistics.standard_error(pairs)
        for least, pairs in gated
        if least is not None and pairs
    )
