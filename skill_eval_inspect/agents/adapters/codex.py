"""Codex."""

import re
from collections.abc import Mapping
from typing import ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, Release


class Codex(CliAdapter):
    name = "codex"
    title = "Codex"
    release = Release("pip", "openai-codex-cli-bin==0.173.0", "codex_cli_bin/bin/codex")
    skill_folder = ".agents/skills"
    memory = 512 << 20
    prompt_tokens = 20_000
    tool_names: ClassVar[Mapping[str, str]] = {
        "shell": "bash",
        "shell_command": "bash",
        "exec_command": "bash",
        "local_shell": "bash",
        "container.exec": "bash",
        "view_image": "read_file",
        "apply_patch": "edit_file",
        "list_dir": "list_files",
        "grep_files": "list_files",
    }

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """`$name` invokes a skill anywhere in the prompt. `/name` means nothing to Codex, so we expand that one."""
        if re.search(rf"\${re.escape(skill)}(?![\w:-])", prompt):
            return ""
        return None if bare else super().invocation(prompt, skill, bare=bare)
