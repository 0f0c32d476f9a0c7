"""What a case expects: claims for the grader, and the base of the deterministic checks."""

from abc import abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from pydantic import ConfigDict, PositiveFloat

from skill_eval_inspect.checks.paths import entered_folders
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.patterns import TOO_SLOW, Pattern, find
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.verdicts import Verdict


class Fixture(Frozen):
    """One regular file to copy into the workspace."""

    source: Path
    to: str


class Assertion(Frozen):
    model_config = ConfigDict(allow_inf_nan=False)

    text: str | None = None
    negate: bool = False
    weight: PositiveFloat = 1
    arm: Literal["with_skill"] | None = None
    """Marks an assertion that only a run with the skill can pass. It is shown, and left out of the rates."""

    @property
    @abstractmethod
    def label(self) -> str:
        """The assertion in words, negation included, as reports show it."""

    @property
    def counted(self) -> bool:
        return self.arm is None


class Claim(Assertion):
    """An assertion in words, which the grader judges."""

    text: str
    reference: str | None = None
    """The transcript of another run. The claim passes when this run meets it at least as well as that one does."""

    @property
    def label(self) -> str:
        return f"Must not: {self.text}" if self.negate else self.text


class NothingToCheckError(Exception):
    """What a check reads is missing or unreadable, so the check fails whether or not it is negated."""


class Check(Assertion):
    """Decided by code from the snapshot alone, so it can be scored again without a container."""

    @abstractmethod
    def observe(self, run: FinishedRun) -> Verdict:
        """The verdict before `negate` is applied."""

    @abstractmethod
    def wording(self) -> tuple[str, str]:
        """The check in words, plain and negated."""

    @property
    def label(self) -> str:
        return self.text or self.wording()[self.negate]

    @property
    def glob(self) -> str | None:
        """The workspace paths that the check looks at, if it looks at any."""
        return None

    def verdict(self, run: FinishedRun) -> Verdict:
        """The final verdict, with `negate` applied."""
        try:
            found = self.observe(run)
        except NothingToCheckError as reason:
            return Verdict(passed=False, evidence=str(reason))
        except TimeoutError:
            return Verdict(passed=False, evidence=TOO_SLOW)
        return found.model_copy(update={"passed": found.passed != self.negate})


class Command(Assertion):
    """Passes when `run` exits with `exit_code` and its output matches `pattern`, in the live container."""

    type: Literal["command"] = "command"
    run: str
    exit_code: int = 0
    pattern: Pattern | None = None
    files: tuple[Fixture, ...] = ()
    """Written over whatever the agent left there, just before the command."""

    @property
    def label(self) -> str:
        if self.text or not (self.exit_code or self.pattern):
            return self.text or f"`{self.run}` {'fails' if self.negate else 'succeeds'}"
        printing = f" and output that matches /{self.pattern}/" if self.pattern else ""
        return f"`{self.run}` {'does not end' if self.negate else 'ends'} with exit code {self.exit_code}{printing}"

    def verdict(self, exit_code: int, output: str) -> Verdict:
        try:
            matched = not self.pattern or bool(find(self.pattern, output))
        except TimeoutError:
            return Verdict(passed=False, evidence=TOO_SLOW)
        evidence = f"exit code {exit_code}" + ("" if matched else f", and nothing matches /{self.pattern}/")
        if tail := output.strip():
            evidence += f": {tail}" if len(tail) <= 1000 else f": ...{tail[-1000:]}"
        return Verdict(passed=(exit_code == self.exit_code and matched) != self.negate, evidence=evidence)


def watched_paths(assertions: Iterable[Assertion]) -> tuple[str, ...]:
    """The checks' globs that can match inside `.git` or a dependency folder. The snapshot keeps what they match."""
    globs = {assertion.glob for assertion in assertions if isinstance(assertion, Check)}
    return tuple(sorted(glob for glob in globs if glob and entered_folders(glob)))
