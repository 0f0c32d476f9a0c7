"""What `init` wrote."""

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reports.wording import dollars
from skill_eval_inspect.text.counting import counted


class InitReport(Frozen):
    skill: str
    written: tuple[str, ...]
    kept: tuple[str, ...]
    """Files that were there already, and are as they were."""
    model: str | None = None
    """The model that drafted the cases and queries, if one did."""
    cost_usd: float | None = None
    cases: int = 0
    queries: int = 0
    notes: tuple[str, ...] = ()
    """What the author should know or do."""
    complete: bool = True

    @property
    def headline(self) -> str:
        if not self.model:
            return f"wrote {counted(len(self.written), 'file')}"
        cost = f", for {dollars(self.cost_usd)}" if self.cost_usd else ""
        return f"{self.model} drafted {counted(self.cases, 'case')} and {self.queries} trigger queries{cost}"

    @property
    def text(self) -> str:
        """What the command prints."""
        lines = [*(f"wrote {path}" for path in self.written), *(f"kept  {path}" for path in self.kept), *self.notes]
        if self.model:
            lines.append(f"{self.skill}: {self.headline}. Read them, then run `skill-eval audit`.")
        else:
            lines.append("Next: put real requests in the suite, or have a model draft some by adding --generate.")
        return "\n".join(lines)

    @property
    def exit_code(self) -> int:
        return 0 if self.complete else 3
