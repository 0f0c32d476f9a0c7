"""Reads the keys of a case that shape its agent: limits, tools, variables, the simulated user and mocked programs."""

import re

from skill_eval_inspect.checks.tools import TOOLS, canonical_tool, tool_names
from skill_eval_inspect.config.settings import Limits
from skill_eval_inspect.reading.documents import Fields, Model, Node
from skill_eval_inspect.suite.cases import MockReply, SimulatedUser
from skill_eval_inspect.suite.dialects import names as dialects
from skill_eval_inspect.suite.dialects.draft import Draft
from skill_eval_inspect.text.quoting import quoted
from skill_eval_inspect.text.suggestions import did_you_mean

EXECUTABLE = r"\w[\w.+-]{0,100}"
VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
_WEB_TOOLS = ("WebFetch", "WebSearch")
_CLAUDE_CODE_TOOLS = re.compile(r"mcp__.+|Agent|Task\w*|TodoWrite|AskUserQuestion|ToolSearch")
_FLAT_LIMITS = {"max_turns": "turns", "timeout_seconds": "seconds", "timeout": "seconds"}


def read_limits(fields: Fields, draft: Draft) -> None:
    own = {}
    for key, ours in _FLAT_LIMITS.items():
        if node := fields.first(key):
            if not re.fullmatch(r"[1-9][0-9]{0,8}", node.text()):
                raise node.error(f"must be a whole number of {ours}, above 0.")
            own[ours] = int(node.value)
    if node := fields.first("limits"):
        own |= _record(node, Limits).model_dump(exclude_unset=True)
    draft.values["limits"] = draft.values["limits"].model_copy(update=own)


def read_tools(fields: Fields, draft: Draft) -> None:
    if denied := fields.items("disallowed_tools"):
        draft.values["disallowed_tools"] = tuple(tool_names(",".join(item.text() for item in denied)))
    if not (node := fields.first(*dialects.TOOLS, blank=True)):
        return
    tools = []
    for name in tool_names(",".join(item.text() for item in node.items())):
        bare = name.partition("(")[0]
        tool = canonical_tool(bare)
        if bare in _WEB_TOOLS:
            raise node.error(f"needs {quoted(name)}, which no agent has in the sandbox. Remove it from the list.")
        if tool == "skill" or _CLAUDE_CODE_TOOLS.fullmatch(bare):
            continue
        if tool not in TOOLS:
            draft.notes.warn(node.say(f"names {quoted(name)}, which the agent lacks.{did_you_mean(name, TOOLS)}"))
            continue
        tools.append(tool)
        if bare != name:
            draft.notes.warn(node.say(f"narrows a tool with {quoted(name)}, but the agent gets all of {tool}."))
    draft.values["tools"] = tuple(dict.fromkeys(tools))


def read_env(fields: Fields, draft: Draft) -> None:
    if not (node := fields.first("env")):
        return
    variables = {}
    for name, value in Fields(node).node.value.items():
        variable = node.child(str(name), "" if value is None else value)
        if not re.fullmatch(VARIABLE, str(name)):
            raise variable.error("is not a variable's name. Use letters, digits and underscores.")
        variables[str(name)] = variable.text()
    draft.values["env"] = variables


def read_user(fields: Fields, draft: Draft) -> None:
    if node := fields.first("user"):
        whole = node if isinstance(node.value, dict) else node.holding({"facts": node.value})
        draft.values["user"] = _record(whole, SimulatedUser)


def read_mocked_programs(fields: Fields, draft: Draft) -> None:
    if not (node := fields.first("mocks")):
        return
    mocks = draft.values["mocks"] = {}
    for name, value in Fields(node).node.value.items():
        replies = node.child(str(name), value)
        if not re.fullmatch(EXECUTABLE, str(name)):
            raise replies.error('must be the plain name of an executable, such as "gh".')
        whole = (
            item if isinstance(item.value, dict) else item.holding({"stdout": item.value}) for item in replies.items()
        )
        mocks[str(name)] = tuple(_record(reply, MockReply) for reply in whole) or (MockReply(),)


def _record(node: Node, model: type[Model]) -> Model:
    """Reads a small mapping of our own, in which an unknown key can only be a mistake."""
    fields, values = Fields(node), {}
    for key, spec in model.model_fields.items():
        if item := fields.first(key, blank=True):
            values[key] = _as_text(key, item) if spec.annotation is str else item.value
    for unknown in fields.unused(dialects.REMARKS):
        known = did_you_mean(str(unknown.path[-1]), model.model_fields) or f" Use {', '.join(model.model_fields)}."
        raise unknown.error(f"is not a known key.{known}")
    return node.holding(values).parse(model)


def _as_text(key: str, node: Node) -> str:
    """Arguments and facts may be lists, and a mock's output may be the JSON that it prints."""
    if isinstance(node.value, list) and key in ("args", "facts"):
        return (" " if key == "args" else "\n").join(item.prose() for item in node.items())
    return node.prose()
