"""The checks on which tools the agent called. Each command of a shell call counts as a call of its own."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from skill_eval_inspect.checks.assertions import Check
from skill_eval_inspect.checks.shell import ShellCommand, ShellScript, commands_that_ran, parse_script
from skill_eval_inspect.checks.tools import canonical_tool, claude_code_json
from skill_eval_inspect.frozen import Frozen
from skill_eval_inspect.reading.patterns import Pattern, find
from skill_eval_inspect.records.snapshot import FinishedRun
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.records.verdicts import Verdict
from skill_eval_inspect.text.counting import times
from skill_eval_inspect.text.quoting import quoted

_JOINS_COMMANDS = re.compile(r"&&|;|\\\||\[\|\]|\\n|\n|\(\?s\)|\[\\s\\S\]")
"""In a pattern: an operator or a line break, by which it asks for more than one command."""
_SEARCH_TOOLS = ("Glob", "Grep")
"""Both are `list_files` to us. For an agent that has the two, a check on one is not met by the other."""


def _checked_name(tool: str) -> str:
    return tool.title() if tool.title() in _SEARCH_TOOLS else canonical_tool(tool)


class Use(NamedTuple):
    """One use of a tool. Uses sort in the order in which they happened."""

    call: int
    """The number of the step in which the agent made the call."""
    command: int
    """Within a shell call, which of its commands."""
    step: int
    """The number of the step that records the use. It differs from `call` for a mocked program."""
    text: str


class CallPattern(Frozen):
    """A tool, and optionally what its input must match and how it must have ended."""

    tool: Annotated[str, AfterValidator(_checked_name)]
    pattern: Pattern | None = None
    succeeded: bool | None = None
    """Counts only calls that succeeded or, when false, only those that failed."""

    @property
    def call(self) -> str:
        ending = {None: "", True: " successfully", False: " with an error"}[self.succeeded]
        return (f"{self.tool} with /{self.pattern}/" if self.pattern else self.tool) + ending

    def uses(self, steps: Sequence[Step]) -> list[Use]:
        """Every use that matches, in order."""
        found: list[Use] = []
        for number, step in enumerate(steps, 1):
            if not (step.is_call and step.turn and self._is_tool(step)) or self.succeeded is step.failed:
                continue
            if step.command and self.pattern:
                found += self._commands(number, step, self.pattern)
            elif self._matches(*_spellings(step)):
                found.append(Use(*_place(steps, number), number, step.readable_input))
        return found

    def _is_tool(self, call: Step) -> bool:
        """An MCP tool may be named without its server."""
        if self.tool in _SEARCH_TOOLS and call.own_name.title() in _SEARCH_TOOLS:
            return self.tool == call.own_name.title()
        without_server = call.tool.rpartition("__")[2] if "__" in call.tool else None
        return canonical_tool(self.tool) in (canonical_tool(call.tool), without_server)

    def _matches(self, *texts: str) -> bool:
        return not self.pattern or any(find(self.pattern, text) for text in texts)

    def _commands(self, number: int, call: Step, pattern: str) -> Iterator[Use]:
        """The commands that match. If none does, a pattern that spans several or is written for JSON may match once."""
        script, last_match = parse_script(call.command), None
        for index, command in enumerate(script.commands):
            counted_inside = last_match is not None and last_match >= index - command.inner
            if not counted_inside and _runs(pattern, command):
                last_match = index
                yield Use(number, index, number, command.text)
        if last_match is None and any(self._matches(*_as_run(call, text)) for text in _wider_texts(pattern, script)):
            yield Use(number, 0, number, call.command)


class ToolUsed(CallPattern, Check):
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

    def observe(self, run: FinishedRun) -> Verdict:
        uses = self.uses(run.snapshot.steps)
        holds = self.least <= len(uses) and (self.max is None or len(uses) <= self.max)
        if not uses:
            return Verdict(passed=holds, evidence="no call matches")
        evidence = f"called {times(len(uses))}, first in step {uses[0].step} with {quoted(uses[0].text, 200)}"
        return Verdict(passed=holds, evidence=evidence, step=uses[0].step)


class ToolOrder(Check):
    """Passes when the calls in `tools` were made in that order, whatever came between them."""

    type: Literal["tool_order"] = "tool_order"
    tools: tuple[CallPattern, ...] = Field(min_length=2)
    first_calls: bool = False
    """Looks only at the first call of each, so that one made too early fails even if it is repeated later."""

    @property
    def counted(self) -> bool:
        return super().counted and all(wanted.tool != "skill" for wanted in self.tools)

    def wording(self) -> tuple[str, str]:
        order = ", then ".join(wanted.call for wanted in self.tools)
        return f"Calls {order}", f"Does not call {order}"

    def observe(self, run: FinishedRun) -> Verdict:
        chosen: list[Use] = []
        for wanted in self.tools:
            if not (uses := wanted.uses(run.snapshot.steps)):
                return Verdict(passed=False, evidence=f"no call matches {wanted.call}")
            later = [use for use in (uses[:1] if self.first_calls else uses) if not chosen or use[:3] > chosen[-1][:3]]
            if not later:
                evidence = f"{wanted.call} was called too early, in step {uses[0].step}"
                return Verdict(passed=False, evidence=evidence, step=uses[0].step)
            chosen.append(later[0])
        return Verdict(passed=True, evidence=", then ".join(f"step {use.step}" for use in chosen), step=chosen[0].step)


def _runs(pattern: str, command: ShellCommand) -> bool:
    """Whether the pattern matches the command, starting outside any text that the command only prints."""
    for text in (command.text, command.bare):
        printed = [range(start, start + len(part)) for part in command.printed if (start := text.rfind(part)) >= 0]
        starts = (start for start, _ in find(pattern, text, None if printed else 1))
        if any(not any(start in span for span in printed) for start in starts):
            return True
    return False


def _wider_texts(pattern: str, script: ShellScript) -> list[str]:
    """What to put in a call's `command`, for a pattern that matches no single command as it is written."""
    if _JOINS_COMMANDS.search(pattern):
        return [script.text]
    return [command.text for command in script.commands] if '"' in pattern else [""]


def _as_run(call: Step, command: str) -> list[str]:
    """The spellings of a shell call with this command. Its description is the model's words, and is left out."""
    arguments = {name: value for name, value in call.arguments.items() if name not in ("cmd", "description")}
    return _spellings(
        call.model_copy(update={"input": json.dumps(arguments | {"command": command}, ensure_ascii=False)})
    )


def _spellings(call: Step) -> list[str]:
    """The texts that a pattern may have been written for: the JSON, each argument, and Claude Code's JSON."""
    values = [value for value in call.arguments.values() if isinstance(value, str)]
    return [call.input, *values, claude_code_json(call)]


def _place(steps: Sequence[Step], number: int) -> tuple[int, int]:
    """The call, and the command within it, that made this step. Only a mocked program was made by another step."""
    caller = number
    while caller > 1 and steps[caller - 1].is_mocked_program:
        caller -= 1
    if caller == number:
        return number, 0
    programs = [(mock.tool, mock.input) for mock in steps[caller:number]]
    return caller, commands_that_ran(programs, parse_script(steps[caller - 1].command).commands)[-1]
