"""The text of a run that a content check reads when it names no file."""

import json
from typing import Literal, NamedTuple

from skill_eval_inspect.checks.assertions import NothingToCheckError
from skill_eval_inspect.checks.tools import claude_code_json
from skill_eval_inspect.records.snapshot import FinishedRun, in_dependency_folder
from skill_eval_inspect.records.steps import Step

Target = Literal["answer", "messages", "trace", "files", "mock_calls"]

TITLES: dict[Target, str] = {
    "answer": "the answer",
    "messages": "the text of the agent's messages",
    "trace": "the trace",
    "files": "the list of new files",
    "mock_calls": "the list of mocked calls",
}
_NO_MOCK_CALLS = "(no mocked tool calls)"


class Excerpt(NamedTuple):
    text: str
    step: int | None = None
    """The number of the step that the text comes from."""


def excerpts(run: FinishedRun, target: Target, turn: int | None, *, as_json: bool = False) -> list[Excerpt]:
    """The target's text, piece by piece. `as_json` writes the trace's inputs as Claude Code's transcripts do."""
    steps = [(n, step) for n, step in enumerate(run.snapshot.steps, 1) if step.turn and turn in (None, step.turn)]
    if turn and turn > 1 and not steps:
        raise NothingToCheckError(f"the run ended before turn {turn}")
    messages = [Excerpt(step.text, n) for n, step in steps if step.kind == "agent" and not step.subagent]
    match target:
        case "answer" if turn:
            return messages[-1:]
        case "answer":
            return [Excerpt(run.answer, run.snapshot.answer_step)]
        case "messages":
            return messages
        case "files":
            return [Excerpt(path) for path in run.created if not in_dependency_folder(path)]
        case "mock_calls":
            return [Excerpt(_mock_line(step), n) for n, step in steps if step.kind == "mock"] or [
                Excerpt(_NO_MOCK_CALLS)
            ]
        case "trace":
            return [Excerpt(_trace_entry(step, as_json=as_json), n) for n, step in steps if step.kind != "user"]


def _trace_entry(step: Step, *, as_json: bool) -> str:
    if not step.is_call:
        return step.text
    return f"{step.tool} {claude_code_json(step) if as_json else step.readable_input}\n{step.result}"


def _mock_line(step: Step) -> str:
    """One line of JSON, with the keys that `claude plugin eval` gives its graders."""
    given = step.input if step.is_mocked_program else step.arguments
    ending = {"isError": True, "verdict": "tool_error"} if step.failed else {"verdict": "ok"}
    line = {"tool": step.tool, "input": given, "output": step.result, **ending}
    return json.dumps(line, separators=(",", ":"), ensure_ascii=False)
