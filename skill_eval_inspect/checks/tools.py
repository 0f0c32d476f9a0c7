"""One vocabulary for the tools of every agent."""

import json
import re

_OTHER_NAMES = {
    "bash": ("shell", "shell_command", "exec_command", "local_shell", "container.exec"),
    "read_file": ("read", "view_image", "notebookread"),
    "write_file": ("write",),
    "edit_file": ("edit", "multiedit", "notebookedit", "apply_patch"),
    "list_files": ("glob", "grep", "ls", "list_dir", "grep_files"),
    "skill": (),
}
_CANONICAL = {name: ours for ours, others in _OTHER_NAMES.items() for name in (ours, *others)}
_CLAUDE_CODE_ARGUMENTS = {
    "path": "file_path",
    "old_text": "old_string",
    "new_text": "new_string",
    "name": "skill",
    "arguments": "args",
}
TOOLS = tuple(_OTHER_NAMES)


def canonical_tool(name: str) -> str:
    """Our name for a tool of Claude Code or Codex. Any other name, such as a mocked `gh`, passes through."""
    return _CANONICAL.get(name.lower(), name)


def tool_names(listed: str) -> list[str]:
    """Splits a list such as `Read, Bash(git add:*) Edit`."""
    return re.findall(r"[^\s,(]+(?:\([^)]{0,500}\))?", listed)


def spellings(arguments: str) -> list[str]:
    """The texts that a pattern may have been written against: the JSON, each value, and Claude Code's JSON."""
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return [arguments]
    if not isinstance(values, dict):
        return [arguments]
    renamed = {_CLAUDE_CODE_ARGUMENTS.get(key, key): value for key, value in values.items()}
    texts = [value for value in values.values() if isinstance(value, str)]
    return [arguments, *texts, json.dumps(renamed, separators=(",", ":"), ensure_ascii=False)]
