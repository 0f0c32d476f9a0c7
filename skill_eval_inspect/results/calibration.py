"""How far the grader agrees with a reviewer."""

from collections.abc import Sequence
from statistics import fmean

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.results.feedback import UnusedCorrection


class ReviewedVerdict(Frozen):
    """One assertion on one run, as the reviewer and the grader each judged it."""

    run_id: str
    text: str
    reviewer: bool
    grader: bool | None
    evidence: str


class Calibration(Frozen):
    grader_model: str
    verdicts: int
    undecided: int
    agreement: float | None
    kappa: float | None
    """Cohen's kappa, the agreement beyond chance. None if both sides passed everything, or both failed everything."""
    disagreements: tuple[ReviewedVerdict, ...]
    unused: tuple[UnusedCorrection, ...] = ()

    @classmethod
    def of(
        cls, grader_model: str, comparisons: Sequence[ReviewedVerdict], unused: Sequence[UnusedCorrection] = ()
    ) -> "Calibration":
        decided = [comparison for comparison in comparisons if comparison.grader is not None]
        agreement = kappa = None
        if decided:
            agreement = fmean(c.grader == c.reviewer for c in decided)
            theirs, ours = fmean(c.reviewer for c in decided), fmean(bool(c.grader) for c in decided)
            chance = theirs * ours + (1 - theirs) * (1 - ours)
            kappa = (agreement - chance) / (1 - chance) if chance < 1 else None
        return cls(
            grader_model=grader_model,
            verdicts=len(decided),
            undecided=len(comparisons) - len(decided),
            agreement=agreement,
            kappa=kappa,
            disagreements=tuple(c for c in decided if c.grader != c.reviewer),
            unused=tuple(unused),
        )

    @property
    def exit_code(self) -> int:
        return 3 if self.undecided or not self.verdicts else 0
