"""Claude Code."""

from collections.abc import Mapping
from typing import ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, Release


class ClaudeCode(CliAdapter):
    name = "claude-code"
    title = "Claude Code"
    release = Release("pip", "claude-agent-sdk==0.2.205", "claude_agent_sdk/_bundled/claude")
    skill_folder = ".claude/skills"
    memory = 768 << 20
    prompt_tokens = 20_000
    tool_names: ClassVar[Mapping[str, str]] = {
        "Bash": "bash",
        "Read": "read_file",
        "NotebookRead": "read_file",
        "Write": "write_file",
        "Edit": "edit_file",
        "MultiEdit": "edit_file",
        "NotebookEdit": "edit_file",
        "Glob": "list_files",
        "Grep": "list_files",
        "LS": "list_files",
        "Skill": "skill",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "path": "file_path",
        "old_text": "old_string",
        "new_text": "new_string",
        "name": "skill",
        "arguments": "args",
    }
