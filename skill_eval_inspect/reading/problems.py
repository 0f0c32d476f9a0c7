"""One thing that is wrong in a file that a user wrote."""

from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.records.ids import CaseId
from skill_eval_inspect.text.counting import counted


class Problem(Frozen):
    level: Literal["error", "warning"]
    message: str
    """Starts with the file and, where there is one, the line."""
    case: CaseId | None = None
    """The case that it is about. None for a problem of the skill, or of the suite as a whole."""
    kind: str | None = Field(None, exclude=True)
    """Problems of one kind differ only in their place, so the first can stand for them all."""

    def about(self, case: CaseId) -> "Problem":
        return self.model_copy(update={"case": case})


def without_repeats(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Keeps the first problem of each kind, and adds how many more there are."""
    groups: dict[str, list[Problem]] = {}
    for problem in dict.fromkeys(problems):
        groups.setdefault(problem.kind or problem.message, []).append(problem)
    kept = []
    for first, *rest in groups.values():
        elsewhere = {problem.message for problem in rest} - {first.message}
        more = f" The same goes for {counted(len(elsewhere), 'more place')}." if elsewhere else ""
        kept.append(first.model_copy(update={"message": first.message + more}))
    return tuple(kept)
