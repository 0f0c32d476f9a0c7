"""Reads a grader of a `claude plugin eval` case as one of our assertions."""

import json
import re
from pathlib import Path
from typing import Any

from skill_eval_inspect.checks.assertions import Assertion
from skill_eval_inspect.reading.documents import Fields, Node
from skill_eval_inspect.suite.dialects.assertion_meaning import is_check
from skill_eval_inspect.suite.dialects.assertion_reader import AssertionReader
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.suite.dialects.history import read_session
from skill_eval_inspect.text.quoting import quoted

_GRADERS = ("regex", "tool_used", "tool_order", "file_exists", "llm", "baseline")
_TARGETS = {"last_message": "answer", "files": "files", "trace": "trace", "mock_calls": "mock_calls"}
_FOCUS = {
    "answer": "",
    "files": "Judge the list of files created. ",
    "trace": "Judge the tool calls too. ",
    "mock_calls": "Judge the calls to MCP tools. ",
}


def read_grader(node: Node, folder: Path, draft: Draft) -> list[Assertion]:
    fields = Fields(node)
    kind, name = fields.text("type"), fields.text("name")
    if kind not in _GRADERS:
        raise node.error(f"the grader type {quoted(kind)} is not supported. Use {', '.join(_GRADERS)}.")
    ours: dict[str, Any] = {"type": kind, "text": name}
    target, reference = None, None
    if kind in ("llm", "baseline"):
        if not (criteria := fields.text("criteria")):
            raise node.error("has no criteria. Say what a good response looks like.")
        target, path = _target(fields.first("focus", "target"))
        ours["text"] = (f"Judge the file {path}. " if path else _FOCUS[target]) + criteria
        reference = _reference(fields, folder, draft) if kind == "baseline" else None
    elif not is_check(kind, fields):
        raise node.error(f"is a {kind} grader with nothing to check. Add its pattern, path or tool.")
    elif kind == "regex":
        ours |= _regex(fields, draft)
    elif kind == "file_exists":
        exists = fields.first("exists")
        ours |= {"created": True, "negate": exists is not None and not exists.truth()}
    if "mock_calls" in (target, ours.get("target")) and "arm" not in fields:
        # An arm without the plugin has none of its servers, and so could never pass.
        servers = draft.values.get("mcp_servers", ())
        ours["arm"] = "with_skill" if servers and all(server.plugin for server in servers) else None
    rest = {str(left.path[-1]): left.value for left in fields.unused()}
    found = AssertionReader(draft.finder, draft.notes).read(node.holding(rest | ours))
    return [claim.model_copy(update={"reference": reference}) for claim in found] if reference else found


def _reference(fields: Fields, folder: Path, draft: Draft) -> str:
    """The transcript that a `baseline` grader compares the run with, as text for our grader."""
    if not (node := fields.first("baseline_file")):
        raise fields.node.error('has no "baseline_file". Name a transcript in the case\'s folder.')
    if not (file := draft.finder.file(node, folder)):
        raise draft.finder.paths.missing(node)
    draft.read_from.append(file.source)
    lines = []
    for message in read_session(file.source).messages:
        if message.text:
            lines.append(f"{message.role}: {message.text}")
        for call in message.calls:
            outcome = "failed" if call.failed else "returned"
            lines.append(f"call: {call.tool} {json.dumps(call.input, ensure_ascii=False)}\n{outcome}: {call.output}")
    return "\n\n".join(lines)


def _regex(fields: Fields, draft: Draft) -> dict[str, Any]:
    pattern, flags, match = fields.text("pattern"), fields.text("flags") or "", fields.text("match") or "contains"
    target, path = _target(fields.first("target"))
    if not re.fullmatch(r"contains|not_contains|count:\d{1,9}", match):
        raise fields.node.error(f"has the match {quoted(match)}. Use contains, not_contains or count:N.")
    if unknown := set(flags) - set("dgimsuv"):
        raise fields.node.error(f"the regex flag {quoted(min(unknown))} is not supported. Remove it.")
    if target == "trace":
        draft.notes.warn(fields.node.say("reads the trace, which here is our list of steps, not Claude Code's JSON."))
    inline = "".join(flag for flag in "ims" if flag in flags)
    # JavaScript's "any character" class and named back-reference.
    pattern = pattern and re.sub(r"\\k<(\w+)>", r"(?P=\1)", re.sub(r"(?<!\\)\[\^\]", r"[\\s\\S]", pattern))
    return {
        "pattern": pattern and (f"(?{inline}){pattern}" if inline else pattern),
        "path": path,
        "target": target,
        "negate": match == "not_contains",
        "count": match.partition(":")[2] or None,
    }


def _target(node: Node | None) -> tuple[str, str | None]:
    """Our name for what a grader looks at, and the path if that is a file."""
    if node is None:
        return "answer", None
    if isinstance(node.value, dict) and (path := Fields(node).text("path")):
        return "answer", path
    if node.prose() not in _TARGETS:
        raise node.error(f"{quoted(node.prose())} is not supported. Use {', '.join(_TARGETS)} or a file.")
    return _TARGETS[node.text()], None
