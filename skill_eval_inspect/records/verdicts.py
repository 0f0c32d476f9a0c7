"""The verdicts on one run."""

from typing import Literal, NamedTuple

from skill_eval_inspect.frozen import Frozen

NOT_GRADED = "Not graded: "
"""Opens the evidence when the grader gave no answer at all."""


class Judgement(NamedTuple):
    passed: bool | None
    evidence: str
    votes: str | None = None


class Expectation(Frozen):
    """One assertion's verdict, under the field names of skill-creator."""

    text: str
    passed: bool | None
    """None when it could not be decided, which is neither a pass nor a fail."""
    evidence: str = ""
    weight: float = 1
    counted: bool = True
    by: Literal["check", "grader"] = "grader"
    votes: str | None = None
    """How many of the grader's votes agreed, such as "2/3", where they were split."""


class Grading(Frozen):
    expectations: tuple[Expectation, ...] = ()
    unseen: tuple[str, ...] = ()
    """What the agent wrote that the grader was not shown in full."""
    grader_key: str | None = None
    """Hashes all that the grader was asked, so that its verdicts can be kept while that stays the same."""

    graded_by: tuple[str | None, int | None] = (None, None)
    """The grader's model and votes."""

    def count(self, *, passed: bool) -> int:
        return sum(expectation.passed is passed for expectation in self.counted)

    @property
    def counted(self) -> list[Expectation]:
        return [expectation for expectation in self.expectations if expectation.counted]

    @property
    def pass_rate(self) -> float | None:
        """The weighted share of passed assertions; None unless there are some and all are decided."""
        counted = self.counted
        if not counted or any(expectation.passed is None for expectation in counted):
            return None
        return sum(e.weight for e in counted if e.passed) / sum(e.weight for e in counted)


class Verdict(Frozen):
    passed: bool
    evidence: str
