"""What an audit found, and the edits that it offers. Stored as audit.json."""

import difflib
from typing import Literal, Self

from pydantic import computed_field

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.reports.wording import dollars
from skill_eval_inspect.suite.cases import Case
from skill_eval_inspect.text.counting import counted

AUDIT_FILE = "audit.json"

FaultKind = Literal[
    "cannot_run",
    "setup_fails",
    "passes_on_nothing",
    "solution_fails",
    "names_skill",
    "skill_file_as_fixture",
    "skill_only_assertion",
    "missing_input",
    "compound_assertion",
    "not_exercised",
]
_OPINIONS: tuple[FaultKind, ...] = ("skill_only_assertion", "missing_input", "compound_assertion", "not_exercised")
"""What only a model's judgement supports, and so is a warning."""


class AuditFinding(Frozen):
    level: Literal["error", "warning"]
    kind: FaultKind
    case_id: CaseId | None = None
    place: str
    message: str
    has_edit: bool = False
    """Whether `--apply` fixes it."""

    @property
    def line(self) -> str:
        # Why a case cannot be read already starts with its place.
        has_place = self.message.startswith(self.place.partition(":")[0])
        return f"{self.level}: {self.message}" if has_place else f"{self.level}: {self.place}: {self.message}"

    @classmethod
    def about(cls, case: Case, kind: FaultKind, message: str) -> Self:
        level: Literal["error", "warning"] = "warning" if kind in _OPINIONS else "error"
        return cls(level=level, kind=kind, case_id=case.id, place=case.place, message=message)


class Rewrite(Frozen):
    """A suite's file as the audit read it, and with the edits made."""

    path: str
    """Relative to the skill's folder, as are the paths of a `FileCopy`."""
    before: str
    after: str


class FileCopy(Frozen):
    source: str
    to: str


class AuditReport(Frozen):
    skill: str
    cases: int
    solutions: int = 0
    """How many of the cases have a solution."""
    model: str | None = None
    """The model that reviewed the cases, if one did."""
    cost_usd: float | None = None
    findings: tuple[AuditFinding, ...] = ()
    skipped: tuple[str, ...] = ()
    """What was not examined, and why."""
    complete: bool = True
    """False when a fault, such as a spent budget or a lost container, cut the audit short."""
    rewrites: tuple[Rewrite, ...] = ()
    copies: tuple[FileCopy, ...] = ()
    applied: bool = False

    @computed_field  # type: ignore[prop-decorator]
    @property
    def diff(self) -> str:
        lines = [f"copy {copy.source} to {copy.to}" for copy in self.copies]
        for rewrite in self.rewrites:
            before, after = (text.replace("\r\n", "\n").split("\n") for text in (rewrite.before, rewrite.after))
            lines += difflib.unified_diff(before, after, f"a/{rewrite.path}", f"b/{rewrite.path}", n=1, lineterm="")
        return "\n".join(lines)

    @property
    def remaining(self) -> list[AuditFinding]:
        """The findings that still hold."""
        return [finding for finding in self.findings if not (self.applied and finding.has_edit)]

    @property
    def headline(self) -> str:
        errors = sum(finding.level == "error" for finding in self.remaining)
        found = f"{counted(errors, 'error')}, {counted(len(self.remaining) - errors, 'warning')}"
        cost = f"; spent {dollars(self.cost_usd)}" if self.cost_usd else ""
        return f"{counted(self.cases, 'case')}, {self.solutions} with a solution; {found}{cost}"

    @property
    def text(self) -> str:
        """What the command prints."""
        lines = [finding.line for finding in self.remaining]
        lines += [f"skipped: {reason}" for reason in self.skipped]
        if self.diff:
            lines += ["", self.diff, ""]
        lines.append(f"{self.skill}: {self.headline}")
        fixed = counted(sum(finding.has_edit for finding in self.findings), "finding")
        if self.applied:
            lines.append(f"Wrote the edits above, for {fixed}." if self.diff else "There was no edit to write.")
        elif self.diff:
            lines.append(f"The edits above fix {fixed}. To write them, run this command again with --apply.")
        return "\n".join(lines)

    @property
    def exit_code(self) -> int:
        return int(any(finding.level == "error" for finding in self.remaining)) if self.complete else 3
