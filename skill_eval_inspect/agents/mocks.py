"""Mocked programs: the scripts that stand in for them, and the log of their calls."""

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from skill_eval_inspect.checks.shell import commands_that_ran, parse_script
from skill_eval_inspect.log import log
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import HOME
from skill_eval_inspect.suite.cases import MockReply

if TYPE_CHECKING:
    from skill_eval_inspect.sandboxes.workspace import Workspace

UNMATCHED = 127

_CALLS = ".local/calls"
"""The log. Each entry is four fields that end in NUL: program, arguments, output and exit code."""
_SCRIPT = """#!/bin/sh
reply() {{
  printf '%s\\0' {name} "$arguments" "$1$2" "$3" >>"${{0%/*}}/../calls"
  printf %s "$1"
  printf %s "$2" >&2
  exit "$3"
}}
arguments=$*
case $arguments in
{replies}
esac
reply '' {name}": no mock reply matches the arguments: $arguments
" {unmatched}
"""


def mock_files(mocks: Mapping[str, Sequence[MockReply]]) -> list[Entry]:
    return [
        Entry(f"{HOME}/.local/bin/{name}", _script(name, replies).encode(), 0o755) for name, replies in mocks.items()
    ]


async def forget_mock_calls(workspace: "Workspace") -> None:
    await workspace.sandbox.write_file(f"{workspace.home}/{_CALLS}", "")


async def mark_mock_calls(workspace: "Workspace", call_id: str) -> None:
    """Notes, in the log of mocked calls, that the agent's tool call with this id has ended."""
    script = 'printf "%s\\0" "" "$1" "" "" >>"$2"'
    await workspace.sandbox.exec(["sh", "-c", script, "sh", call_id, f"{workspace.home}/{_CALLS}"])


async def read_mock_log(workspace: "Workspace") -> str:
    try:
        return (await workspace.sandbox.read_file(f"{workspace.home}/{_CALLS}", text=False)).decode(errors="replace")
    except OSError as error:
        log.info("there is no log of mocked calls", reason=str(error))
        return ""


def with_mock_calls(steps: Sequence[Step], mock_log: str) -> list[Step]:
    """Puts each logged call of a mocked program after the shell call that made it."""
    fields = iter(mock_log.split("\0"))
    places = {step.call_id: place for place, step in enumerate(steps) if step.call_id}
    made_by: dict[int, list[Step]] = defaultdict(list)
    waiting: list[Step] = []
    start = 0
    for name, arguments, output, code in [*zip(fields, fields, fields, fields, strict=False), ("", "", "", "")]:
        if name:
            waiting.append(Step(kind="mock", tool=name, input=arguments, output=output, failed=code != "0"))
            continue
        end = places.get(arguments, start - 1) + 1 if arguments else len(steps)
        for place, mock in zip(_callers(waiting, steps, range(start, end)), waiting, strict=True):
            made_by[place].append(mock)
        waiting, start = [], max(start, end)
    merged = made_by[-1]
    for place, step in enumerate(steps):
        inherited = {"turn": step.turn, "subagent": step.subagent}
        merged += [step, *(mock.model_copy(update=inherited) for mock in made_by[place])]
    return merged


def _callers(mocks: Sequence[Step], steps: Sequence[Step], span: range) -> Iterator[int]:
    """The place of the step that made each of the mocked calls that were logged while the steps in `span` ran.

    There are several shell calls to choose from only where an agent CLI ran them between two calls to its model.
    """
    shells = [place for place in span if steps[place].command]
    commands = [(place, command) for place in shells for command in parse_script(steps[place].command).commands]
    # With no shell call at that time, a background process or a hook made the call.
    last_call = next((place for place in reversed(range(span.stop)) if steps[place].is_call), -1)
    for index in commands_that_ran([(mock.tool, mock.input) for mock in mocks], [command for _, command in commands]):
        yield commands[index][0] if commands else last_call


def _script(name: str, replies: Sequence[MockReply]) -> str:
    arms = (
        f"  {_pattern(reply.args)}) reply {shlex.join([reply.stdout, reply.stderr, str(reply.exit_code)])} ;;"
        for reply in replies
    )
    return _SCRIPT.format(name=shlex.quote(name), replies="\n".join(arms), unmatched=UNMATCHED)


def _pattern(glob: str) -> str:
    """Only * and ? keep a meaning; the rest stays text."""
    return "".join(
        part if part in ("*", "?") else "'" + part.replace("'", "'\\''") + "'" for part in re.split(r"([*?])", glob)
    )
