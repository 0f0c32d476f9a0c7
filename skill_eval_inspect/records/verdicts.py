"""The verdicts on one run."""

from typing import Literal

from skill_eval_inspect.frozen import Frozen

NOT_GRADED = "Not graded: "
"""Starts the evidence when the grader gave no answer at all."""


class Verdict(Frozen):
    """The result of one assertion on one run, under the field names of skill-creator."""

    text: str = ""
    """The assertion, in words."""
    passed: bool | None
    """None when it could not be decided, which is neither a pass nor a fail."""
    evidence: str = ""
    weight: float = 1
    counted: bool = True
    by: Literal["check", "grader"] = "grader"
    votes: str | None = None
    """How many of the grader's votes agreed, such as "2/3", where they were split."""
    step: int | None = None
    """The number, from 1, of the step that holds the evidence."""
    file: str | None = None
    """The workspace path of the file that holds the evidence."""


class Grading(Frozen):
    """The verdicts of all of a case's assertions on one run, and how the grader came to its own."""

    expectations: tuple[Verdict, ...] = ()
    unseen: tuple[str, ...] = ()
    """The steps and the agent's files that the grader was not shown in full, each with the reason."""
    shown: tuple[str, ...] = ()
    """The digest, in the store, of the text of each request to the grader. With several votes, those of the first."""
    grader_key: str | None = None
    """Hashes all that the grader was asked, so that its verdicts can be kept while that stays the same."""
    graded_by: tuple[str | None, int | None] = (None, None)
    """The grader's model and its number of votes."""

    def count(self, *, passed: bool) -> int:
        return sum(verdict.passed is passed for verdict in self.counted)

    @property
    def counted(self) -> list[Verdict]:
        return [verdict for verdict in self.expectations if verdict.counted]

    @property
    def pass_rate(self) -> float | None:
        """The weighted share of passed assertions; None unless there are some and all are decided."""
        counted = self.counted
        if not counted or any(verdict.passed is None for verdict in counted):
            return None
        return sum(v.weight for v in counted if v.passed) / sum(v.weight for v in counted)
