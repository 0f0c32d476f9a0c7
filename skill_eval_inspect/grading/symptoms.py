"""Signs, in what a run left, that its score says more about the set-up than about the skill."""

import re
from collections.abc import Sequence
from typing import Literal

from skill_eval_inspect.records.runs import Obstacle
from skill_eval_inspect.records.snapshot import Snapshot
from skill_eval_inspect.records.steps import ToolCall

_OBSTACLES: dict[Literal["command", "pip", "npm", "network"], re.Pattern[str]] = {
    "command": re.compile(r": ([\w.+-]{1,40}): (?:command )?not found$", re.MULTILINE),
    "pip": re.compile(r"No module named '?([\w-]{1,60})"),
    "npm": re.compile(r"Cannot find (?:module|package) '(@?\w[\w./-]{0,60})'"),
    "network": re.compile(
        r"(?:Could not resolve host|Temporary failure in name resolution|EAI_AGAIN|Network is unreachable)()"
    ),
}


def obstacles(calls: Sequence[ToolCall]) -> tuple[Obstacle, ...]:
    printed = "\n".join(call.output for call in calls if call.tool == "bash")
    found = {(kind, name): None for kind, pattern in _OBSTACLES.items() for name in pattern.findall(printed)}
    return tuple(Obstacle(kind=kind, name=name) for kind, name in found)[:10]


def ended_on_question(snapshot: Snapshot) -> bool:
    """It changed nothing, and its last lines ask something."""
    last_lines = snapshot.answer.strip().splitlines()[-3:]
    return not snapshot.changes and any(line.rstrip("*_ ").endswith(("?", "\uff1f")) for line in last_lines)
