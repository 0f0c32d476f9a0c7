"""Counts and tests the grader's choices under `--prefer`."""

import math
from collections.abc import Sequence

from skill_eval_inspect.records.manifest import Manifest
from skill_eval_inspect.records.preference import Choice, Preference
from skill_eval_inspect.results import naming
from skill_eval_inspect.results.statistics import ALPHA
from skill_eval_inspect.text.counting import counted


def preference_of(manifest: Manifest, choices: Sequence[Choice]) -> Preference | None:
    """None unless `--prefer` was asked for."""
    metadata = manifest.metadata
    if not manifest.prefer or metadata.baseline is None:
        return None
    compared = {case.id for case in manifest.cases if not (case.excluded or case.blocked)}
    choices = [choice for choice in choices if choice.case_id in compared]
    winners = [choice.winner for choice in choices if not choice.error]
    wins, ties, losses = (winners.count(arm) for arm in (metadata.treated, None, metadata.baseline))
    missing = len(compared) * metadata.runs_per_configuration - len(winners)
    p = sign_test(max(wins, losses), min(wins, losses) + missing)
    tally = [counted(wins, "win"), counted(ties, "tie"), counted(losses, "loss", "losses")]
    if missing:
        tally.append(f"{counted(missing, 'pair')} not judged")
    figures = f"{', '.join(tally)} {naming.in_arm(metadata, metadata.treated)}; {naming.p_value(p)}"
    leader = naming.in_arm(metadata, metadata.treated if wins > losses else metadata.baseline)
    outcome = "has no clear preference" if p > ALPHA else f"prefers the results {leader}"
    return Preference(
        wins=wins,
        ties=ties,
        losses=losses,
        missing=missing,
        p_value=round(p, 5),
        verdict="inconclusive" if p > ALPHA else "preferred" if wins > losses else "not_preferred",
        message=f"Comparing blind, the grader {outcome} ({figures}).",
        choices=tuple(choices),
    )


def sign_test(more: int, fewer: int) -> float:
    """Two-sided: how often a fair coin splits this unevenly. 1 unless `more` is the larger."""
    tosses = more + fewer
    return min(1.0, 2 * sum(math.comb(tosses, heads) for heads in range(fewer + 1)) / (1 << tosses))
