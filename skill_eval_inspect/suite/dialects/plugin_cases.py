"""Reads a `claude plugin eval` case: a folder with `case.yaml` or `prompt.md`, and `graders/*.md`."""

import re
from pathlib import Path
from typing import Any

from skill_eval_inspect.checks.assertions import Assertion
from skill_eval_inspect.checks.tool_checks import ToolOrder, ToolUsed
from skill_eval_inspect.checks.tools import TOOLS
from skill_eval_inspect.errors import InputError
from skill_eval_inspect.reading import front_matter
from skill_eval_inspect.reading.documents import Fields, Node, read_document, read_text
from skill_eval_inspect.suite.configuring import require_beside
from skill_eval_inspect.suite.dialects.case_reader import CaseReader, Draft
from skill_eval_inspect.suite.dialects.scaffolds import scaffold_commands
from skill_eval_inspect.suite.fixtures import Unrunnable
from skill_eval_inspect.text.quoting import located, quoted

_REMARKS = ("schema_version", "description", "tags", "plugins")
_NOT_HONOURED = {
    "history_file": "resuming a recorded session",
    "artifact_publish": "publishing artifacts",
    "growthbook_overrides": "overriding Claude Code's feature flags",
}
_SET_BY_FLAG = {"runs": "--epochs", "model": "--model"}
_GRADERS = ("regex", "tool_used", "tool_order", "file_exists", "llm")
_BODY_KEY = {"regex": "pattern", "llm": "criteria", "baseline": "criteria"}
_TARGETS = {"last_message": "answer", "files": "files", "trace": "trace"}
_FOCUS = {"last_message": "", "files": "Judge the list of files created. ", "trace": "Judge the tool calls too. "}


def read_plugin_case(folder: Path, reader: CaseReader) -> Draft:
    sections, prompt = _sections(folder, reader)
    name = _last(sections, "name")
    draft = Draft(sections[0].node, name.text() if name else folder.name, {"limits": reader.config.limits})
    written = _last(sections, "prompt")
    if not (prompt := prompt or (written.text() if written else "")):
        raise draft.node.error("has no prompt. Write it in prompt.md, or as execution.prompt in case.yaml.")
    draft.values["prompt"] = prompt
    for theirs, ours in (("append_system_prompt", "system"), ("expected_outcome", "expected_output")):
        if node := _last(sections, theirs):
            draft.values[ours] = node.text()
    for fields in sections:
        with reader.part_of(draft):
            _read_section(fields, folder, reader, draft)
    for file in sorted(folder.glob("graders/*.md")):
        with reader.part_of(draft):
            header, body = _markdown(file, folder, reader)
            if header.value:
                own = {"name": file.stem, _BODY_KEY.get(str(header.value.get("type")), "description"): body or None}
                draft.assertions += _grader(header.holding(own | header.value), reader)
    for mocks in {folder / "mocks", folder.parent / "mocks"}:
        with reader.part_of(draft):
            if any(mocks.glob("*/*.md")):
                raise Unrunnable(
                    f"{located(mocks)}: mocked MCP servers are not supported, so {folder.name} cannot run."
                )
    return draft


def _sections(folder: Path, reader: CaseReader) -> tuple[list[Fields], str]:
    """The mappings that hold the case's keys, later ones winning; and the body of prompt.md."""
    sections, body = [], ""
    if (file := folder / "case.yaml").exists():
        require_beside(file, folder, reader.config)
        top = Fields(read_document(file).known_as(f"case {folder.name}"))
        for loss in top.node.document.losses():
            reader.notes.error(loss)
        sections = [top, *map(Fields, top.every("context", "execution"))]
    if (file := folder / "prompt.md").exists() or not sections:
        header, body = _markdown(file, folder, reader)
        sections.append(Fields(header))
    return sections, body


def _markdown(file: Path, folder: Path, reader: CaseReader) -> tuple[Node, str]:
    require_beside(file, folder, reader.config)
    header, body = front_matter.split(read_text(file), file)
    if body.strip().startswith("TODO: describe what"):
        raise InputError(f"{located(file)}: still holds the template's TODO. Write the case.")
    return front_matter.strict(header, file).known_as(f"case {folder.name}"), body.strip()


def _last(sections: list[Fields], key: str) -> Node | None:
    return next(reversed([node for fields in sections for node in fields.every(key)]), None)


def _read_section(fields: Fields, folder: Path, reader: CaseReader, draft: Draft) -> None:
    reader.flat_limits(fields, draft)
    reader.shared_keys(fields, draft)
    if tools := fields.first("allowed_tools", blank=True):
        reader.tools(tools, draft)
    for key, flag in _SET_BY_FLAG.items():
        if node := fields.first(key):
            reader.notes.warn(node.say(f"is not used: {flag} sets it for every case."))
    for key, what in _NOT_HONOURED.items():
        with reader.part_of(draft):
            if (node := fields.first(key)) and node.value is not False:
                raise Unrunnable(node.say(f"cannot be honoured: {what} is not supported."))
    for node in fields.items("add_dirs"):
        with reader.part_of(draft):
            draft.files.append(reader.finder.entry(node, folder))
    with reader.part_of(draft):
        if script := fields.first("scaffold_script"):
            draft.setup += scaffold_commands(script, folder, reader.finder)
    for node in fields.items("graders"):
        with reader.part_of(draft):
            draft.assertions += _grader(node, reader)
    reader.notes.unused(fields, _REMARKS)


def _grader(node: Node, reader: CaseReader) -> list[Assertion]:
    """Rewrites a grader as one of our assertions, and reads that."""
    fields = Fields(node)
    kind, name = fields.text("type"), fields.text("name")
    if kind not in _GRADERS:
        raise Unrunnable(node.say(f"the grader type {quoted(kind)} is not supported. Use {', '.join(_GRADERS)}."))
    ours: dict[str, Any] = {"type": kind, "text": name}
    if kind == "llm":
        if not (criteria := fields.text("criteria")):
            raise node.error("is an llm grader with no criteria. Say what a good response looks like.")
        focus, path = _target(fields.first("focus", "target"))
        ours["text"] = (f"Judge the file {path}. " if path else _FOCUS[focus]) + criteria
    elif kind == "regex":
        ours |= _regex(fields, reader)
    elif kind == "file_exists":
        exists = fields.text("exists") or "true"
        if exists not in ("true", "false"):
            raise node.error('has an "exists" that is neither true nor false.')
        ours |= {"created": True, "negate": exists == "false"}
    rest = {str(left.path[-1]): left.value for left in fields.unused()}
    found = reader.assertions.read(node.holding(rest | ours))
    for check in found:
        if kind != "llm" and not hasattr(check, "type"):
            raise node.error(f"is a {kind} grader with nothing to check. Add its pattern, path or tool.")
        needed = (
            check.tools
            if isinstance(check, ToolOrder)
            else [check]
            if isinstance(check, ToolUsed) and check.least
            else []
        )
        for step in needed:
            if step.tool not in TOOLS:
                raise Unrunnable(node.say(f"expects a call to {quoted(step.tool)}, which the agent does not have."))
    return found


def _regex(fields: Fields, reader: CaseReader) -> dict[str, Any]:
    pattern, flags, match = fields.text("pattern"), fields.text("flags") or "", fields.text("match") or "contains"
    target, path = _target(fields.first("target"))
    if not re.fullmatch(r"contains|not_contains|count:\d{1,9}", match):
        raise fields.node.error(f"has the match {quoted(match)}. Use contains, not_contains or count:N.")
    if unknown := set(flags) - set("dgimsuv"):
        raise Unrunnable(fields.node.say(f"the regex flag {quoted(min(unknown))} is not supported."))
    if target == "trace":
        reader.notes.warn(fields.node.say("reads the trace, which here is tool calls and not Claude Code's own JSON."))
    inline = "".join(flag for flag in "ims" if flag in flags)
    # JavaScript's "any character" class and named back-reference.
    pattern = pattern and re.sub(r"\\k<(\w+)>", r"(?P=\1)", re.sub(r"(?<!\\)\[\^\]", r"[\\s\\S]", pattern))
    return {
        "pattern": pattern and (f"(?{inline}){pattern}" if inline else pattern),
        "path": path,
        "target": _TARGETS[target],
        "negate": match == "not_contains",
        "count": match.partition(":")[2] or None,
    }


def _target(node: Node | None) -> tuple[str, str | None]:
    """What a grader looks at, and the file if it is one."""
    if node is None:
        return "last_message", None
    if isinstance(node.value, dict) and (path := Fields(node).text("path")):
        return "last_message", path
    if node.prose() not in _TARGETS:
        raise Unrunnable(node.say(f"{quoted(node.prose())} is not supported. Use {', '.join(_TARGETS)} or a file."))
    return node.text(), None
