"""One set of names for the tools of every agent."""

import json
import re

from skill_eval_inspect.agents.adapters import ADAPTERS, CLAUDE_CODE
from skill_eval_inspect.records.steps import Step

TOOLS = ("bash", "read_file", "write_file", "edit_file", "list_files", "skill")

_OUR_NAMES = {tool: tool for tool in TOOLS} | {
    theirs.lower(): ours for adapter in ADAPTERS.values() for theirs, ours in adapter.tool_names.items()
}


def canonical_tool(name: str) -> str:
    """Our name for a tool of any agent. Any other name, such as that of a mocked `gh`, stays as it is."""
    return _OUR_NAMES.get(name.lower(), name)


def tool_names(listed: str) -> list[str]:
    """Splits a list such as `Read, Bash(git add:*) Edit`."""
    return re.findall(r"[^\s,(]+(?:\([^)]{0,500}\))?", listed)


def claude_code_json(call: Step) -> str:
    """The call's input as Claude Code's transcripts write it, which patterns from its plugin evals expect."""
    if not call.arguments:
        return call.input
    names = CLAUDE_CODE.argument_names if call.tool in TOOLS else {}
    renamed = {names.get(name, name): value for name, value in call.arguments.items()}
    return json.dumps(renamed, separators=(",", ":"), ensure_ascii=False)
