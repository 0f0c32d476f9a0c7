"""Reads a snapshot from before runs had steps, when it held a list of calls and a separate story for the grader."""

import re
from typing import Any

from pydantic import BaseModel

from skill_eval_inspect.records.steps import Passage, Step


class _OldCall(BaseModel):
    tool: str
    input: str
    output: str = ""
    failed: bool = False


class _OldSnapshot(BaseModel):
    answer: str = ""
    tool_calls: list[_OldCall] = []
    story: list[str] = []
    """Messages between turns, among shortened copies of most of the calls."""
    skills: list[str] = []


def steps_of_old_snapshot(stored: dict[str, Any]) -> list[Step]:
    """Every call and the answer, with the messages of earlier turns put back between them."""
    old = _OldSnapshot.model_validate(stored)
    waiting = [_call(call, old.skills) for call in old.tool_calls]
    steps: list[Step] = []
    for line in old.story:
        speaker, _, text = line.partition(" said: ")
        if speaker in ("user", "agent"):
            steps.append(Step(kind="user" if speaker == "user" else "agent", text=text))
            continue
        told = (n for n, call in enumerate(waiting, 1) if line.startswith(f"{call.tool} ") and not call.passages)
        taken = next(told, 0)
        steps += waiting[:taken]
        del waiting[:taken]
    steps += waiting
    if old.answer:
        steps.append(Step(kind="agent", text=old.answer))
    turn = 1
    return [step.model_copy(update={"turn": (turn := turn + (step.kind == "user"))}) for step in steps]


def _call(old: _OldCall, skills: list[str]) -> Step:
    """The skill's text was not stored, so only a call that did nothing but read it can have its result masked."""
    step = Step(kind="call" if old.input.startswith("{") else "mock", **old.model_dump())
    read = re.fullmatch(r"(?:cat )?\S*skills/(([^/\s]+)/\S+\.md)", step.path or step.command)
    if step.failed:
        return step
    if step.loaded_skill:
        file = f"{step.loaded_skill}/SKILL.md"
    elif read and read[2] in skills:
        file = read[1]
    else:
        return step
    return step.model_copy(update={"passages": (Passage(0, len(step.output), file),)})
