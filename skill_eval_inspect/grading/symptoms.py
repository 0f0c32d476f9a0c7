"""Signs, in what a run left, that its score says more about the set-up than about the skill."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import Literal

from skill_eval_inspect.checks.assertions import Check
from skill_eval_inspect.records.runs import Obstacle
from skill_eval_inspect.records.snapshot import Snapshot, in_dependency_folder
from skill_eval_inspect.records.steps import Step
from skill_eval_inspect.suite.cases import Case

_OBSTACLES: dict[Literal["command", "pip", "npm", "network"], re.Pattern[str]] = {
    "command": re.compile(r": ([\w.+-]{1,40}): (?:command )?not found$", re.MULTILINE),
    "pip": re.compile(r"No module named '?([\w-]{1,60})"),
    "npm": re.compile(r"Cannot find (?:module|package) '(@?\w[\w./-]{0,60})'"),
    "network": re.compile(
        r"(?:Could not resolve host|Temporary failure in name resolution|EAI_AGAIN|Network is unreachable)()"
    ),
}
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_QUESTION_END = re.compile(r"(?<=\S)\?(?![\w=&/.:?-])|(?m:\w[ \u00a0\u202f]\?[*_ ]*$)|[\uff1f\u061f]")


def obstacles(
    calls: Sequence[Step], refused_hosts: Sequence[str], plugin_faults: Sequence[str] = ()
) -> tuple[Obstacle, ...]:
    """The programs, packages and network that the agent's commands did not find, beside the known obstacles."""
    printed = "\n".join(call.result for call in calls if call.tool == "bash")
    found = {(kind, name): None for kind, pattern in _OBSTACLES.items() for name in pattern.findall(printed)}
    guessed = [Obstacle(kind=kind, name=name) for kind, name in found if not (kind == "network" and refused_hosts)]
    return (
        *(Obstacle(kind="host", name=host) for host in refused_hosts[:10]),
        *(Obstacle(kind="plugin", name=fault) for fault in plugin_faults[:10]),
        *guessed[:10],
    )


def ended_on_question(snapshot: Snapshot) -> bool:
    """Whether the agent asks something anywhere in its last message, outside code, with no work to show.

    Markdown and text notes, such as a plan to approve, are not yet work.
    """
    said = (step.text for step in reversed(snapshot.steps) if step.kind == "agent" and step.turn and not step.subagent)
    worked = any(not path.lower().endswith((".md", ".txt")) for path in _changed_files(snapshot))
    return not worked and bool(_QUESTION_END.search(_CODE.sub("code", next(said, ""))))


def misplaced_files(outside: Iterable[str], snapshot: Snapshot, case: Case) -> tuple[str, ...]:
    """Of the files written outside the workspace, those that look like the work and not like scratch files.

    That is all of them if the workspace is unchanged, and otherwise those that the answer, the prompt or an assertion
    names and the workspace does not have, or whose folder the answer names.
    """
    if not (changed := _changed_files(snapshot)):
        return tuple(outside)
    wording = "\n".join([snapshot.answer, case.prompt, *(assertion.label for assertion in case.assertions)])
    globs = [posixpath.basename(a.glob) for a in case.assertions if isinstance(a, Check) and a.glob]
    inside = {posixpath.basename(path) for path in changed}
    unmet = [glob for glob in globs if not any(fnmatchcase(name, glob) for name in inside)]

    def is_work(name: str) -> bool:
        is_named = re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", wording) and name not in inside
        return bool(is_named) or any(fnmatchcase(name, glob) for glob in unmet)

    def in_a_named_folder(path: str) -> bool:
        folder = posixpath.dirname(path)
        return folder.count("/") > 1 and re.search(rf"{re.escape(folder)}/?(?![\w/-])", snapshot.answer) is not None

    return tuple(path for path in outside if is_work(posixpath.basename(path)) or in_a_named_folder(path))


def _changed_files(snapshot: Snapshot) -> list[str]:
    return [path for path in snapshot.changes if not in_dependency_folder(path)]
