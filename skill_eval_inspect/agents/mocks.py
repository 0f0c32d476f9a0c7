"""Stand-ins for executables that would reach the outside, and the record of their calls."""

import re
import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from skill_eval_inspect.grading.story import Step
from skill_eval_inspect.records.steps import ToolCall
from skill_eval_inspect.sandboxes.archive import Entry
from skill_eval_inspect.sandboxes.layout import HOME
from skill_eval_inspect.suite.cases import MockReply

if TYPE_CHECKING:
    from skill_eval_inspect.sandboxes.workspace import Workspace

UNMATCHED = 127

_CALLS = ".local/calls"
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


async def with_mock_calls(told: Sequence[Step], workspace: "Workspace") -> list[Step]:
    """Puts each recorded call after the shell command that most likely made it."""
    recorded = b""
    with suppress(OSError):
        recorded = await workspace.sandbox.read_file(f"{workspace.home}/{_CALLS}", text=False)
    fields = iter(recorded.decode(errors="replace").split("\0"))
    waiting = [
        ToolCall(tool=name, input=arguments, output=output, failed=code != "0")
        for name, arguments, output, code in zip(fields, fields, fields, fields, strict=False)
        if name
    ]
    merged: list[Step] = []
    for step in told:
        merged.append(step)
        words = re.findall(r"[\w.-]+", step.command) if isinstance(step, ToolCall) else []
        while waiting and waiting[0].tool in words:
            words.remove(waiting[0].tool)
            merged.append(waiting.pop(0))
    return merged + waiting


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
