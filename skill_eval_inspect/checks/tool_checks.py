"""The checks on which tools the agent called."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from skill_eval_inspect.checks.observation import Finding, Observation
from skill_eval_inspect.checks.tools import canonical_tool, spellings
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.patterns import Pattern, find
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.text.counting import times

Tool = Annotated[str, AfterValidator(canonical_tool)]


class Step(Frozen):
    """A tool, and optionally a pattern that its arguments must match."""

    tool: Tool
    pattern: Pattern | None = None

    @property
    def call(self) -> str:
        return f"{self.tool} with /{self.pattern}/" if self.pattern else self.tool

    def matches(self, call: ToolCall) -> bool:
        # A mocked `grep` keeps its own name in the record.
        if canonical_tool(call.tool) != self.tool:
            return False
        return not self.pattern or any(find(self.pattern, text) for text in spellings(call.input))


class ToolUsed(Step, Observation):
    """Passes when the agent made between `min` and `max` matching calls."""

    type: Literal["tool_used"] = "tool_used"
    min: NonNegativeInt | None = None
    """1 by default, or 0 when `max` is 0."""
    max: NonNegativeInt | None = None

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if self.max is not None and self.least > self.max:
            raise ValueError('has "min" above "max", so it can never pass')
        return self

    @property
    def least(self) -> int:
        return int(self.max != 0) if self.min is None else self.min

    @property
    def counted(self) -> bool:
        return super().counted and self.tool != "skill"

    def wording(self) -> tuple[str, str]:
        if self.max == 0:
            return f"Does not call {self.call}", f"Calls {self.call}"
        if self.max is None:
            often = "" if self.least == 1 else f" at least {times(self.least)}"
        else:
            often = f" exactly {times(self.max)}" if self.least == self.max else f" {self.least} to {self.max} times"
        return f"Calls {self.call}{often}", f"Does not call {self.call}{often}"

    def observe(self, run: FinishedRun) -> Finding:
        calls = [call for call in run.tool_calls if self.matches(call)]
        holds = self.least <= len(calls) and (self.max is None or len(calls) <= self.max)
        return holds, f"called {times(len(calls))}" + (f", first with {calls[0].input[:200]}" if calls else "")


class ToolOrder(Observation):
    """Passes when the calls in `tools` were made in that order, whatever came between them."""

    type: Literal["tool_order"] = "tool_order"
    tools: tuple[Step, ...] = Field(min_length=2)
    first_calls: bool = False
    """Looks only at the first call of each, so that a later step made too early fails."""

    @property
    def counted(self) -> bool:
        return super().counted and all(step.tool != "skill" for step in self.tools)

    def wording(self) -> tuple[str, str]:
        order = ", then ".join(step.call for step in self.tools)
        return f"Calls {order}", f"Does not call {order}"

    def observe(self, run: FinishedRun) -> Finding:
        positions = [0]
        for step in self.tools:
            found = [n for n, call in enumerate(run.tool_calls, 1) if step.matches(call)]
            later = [n for n in (found[:1] if self.first_calls else found) if n > positions[-1]]
            if not later:
                return False, f"{step.call} was {f'called too early, as call {found[0]}' if found else 'never called'}"
            positions.append(later[0])
        return True, f"calls {', '.join(map(str, positions[1:]))}"
