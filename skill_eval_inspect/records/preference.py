"""The grader's blind choices between the two arms' results, under `--prefer`."""

from typing import Literal

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import ArmName, CaseId


class Pick(Frozen):
    """The grader's answer with the two results in one order."""

    first: ArmName
    """The arm whose result it saw first."""
    picked: ArmName | None
    """None if it found neither better."""
    reason: str


class Choice(Frozen):
    """One case and epoch, judged in both orders. Stored as `<case>/preference-<epoch>.json`."""

    case_id: CaseId
    epoch: int
    grader_model: str | None = None
    winner: ArmName | None = None
    """The arm that was picked in both orders. None is a tie, unless there is an `error`."""
    picks: tuple[Pick, ...] = ()
    error: str | None = None


class Preference(Frozen):
    """Wins and losses are those of the arm under test. Excluded cases are not counted."""

    wins: int
    ties: int
    losses: int
    missing: int
    """Pairs of runs that have no choice, because a run or the grader failed or the command stopped."""
    p_value: float
    """A two-sided sign test, with the missing pairs counted against the leading arm."""
    verdict: Literal["preferred", "not_preferred", "inconclusive"]
    message: str
    choices: tuple[Choice, ...]
