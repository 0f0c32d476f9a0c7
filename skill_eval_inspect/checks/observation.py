"""What every deterministic check does alike: negation, and failing when it cannot tell."""

from abc import abstractmethod

from skill_eval_inspect.checks.assertions import Check
from skill_eval_inspect.reading.patterns import TOO_SLOW
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.verdicts import Verdict

Finding = tuple[bool, str]
"""Whether the plain check holds, and the evidence."""


class Undecided(Exception):
    """There is nothing to decide on, so the check fails whether or not it is negated."""


class Observation(Check):
    """A check that says what it found, and leaves negation to this class."""

    @abstractmethod
    def observe(self, run: FinishedRun) -> Finding: ...

    @abstractmethod
    def wording(self) -> tuple[str, str]:
        """The check in words, plain and negated."""

    @property
    def label(self) -> str:
        return self.text or self.wording()[self.negate]

    def verdict(self, run: FinishedRun) -> Verdict:
        try:
            holds, evidence = self.observe(run)
        except Undecided as reason:
            return Verdict(passed=False, evidence=str(reason))
        except TimeoutError:
            return Verdict(passed=False, evidence=TOO_SLOW)
        return Verdict(passed=holds != self.negate, evidence=evidence)
