"""What the runs of one case are judged by."""

from collections.abc import Mapping
from dataclasses import dataclass

from skill_eval_inspect.checks.assertions import Claim
from skill_eval_inspect.records.snapshot import Tree
from skill_eval_inspect.suite.cases import Case


@dataclass(frozen=True, kw_only=True)
class Rubric:
    """A case's assertions, with all that is needed to give each its verdict."""

    case: Case
    grader_model: str
    votes: int
    shows_files: bool
    command_keys: Mapping[int, str]
    """The key of each `command` check, by its place among the assertions."""
    command_files: Mapping[int, Tree]
    """The files that each `command` check writes into the workspace first."""
    masked_skills: tuple[Tree, ...] = ()
    """The skill files of every arm. Their Markdown is masked in all arms, so the same actions give the same record."""

    @property
    def claims(self) -> list[str]:
        return [assertion.label for assertion in self.case.assertions if isinstance(assertion, Claim)]
