"""One adapter for each agent. Importing them loads neither Inspect nor Docker."""

from skill_eval_inspect.agents.adapters.base import AgentAdapter, CliAdapter
from skill_eval_inspect.agents.adapters.builtin import Builtin
from skill_eval_inspect.agents.adapters.claude_code import ClaudeCode
from skill_eval_inspect.agents.adapters.codex import Codex
from skill_eval_inspect.agents.adapters.gemini_cli import GeminiCli
from skill_eval_inspect.agents.adapters.opencode import OpenCode

__all__ = ["ADAPTERS", "BUILTIN", "CLAUDE_CODE", "AgentAdapter", "CliAdapter", "adapter_for"]

BUILTIN = Builtin()
CLAUDE_CODE = ClaudeCode()

ADAPTERS: dict[str, AgentAdapter] = {
    adapter.name: adapter for adapter in (BUILTIN, CLAUDE_CODE, Codex(), GeminiCli(), OpenCode())
}
"""To add an agent, write its adapter, list it here, and add its name to `config.choices.AgentName`."""


def adapter_for(name: str) -> AgentAdapter:
    return ADAPTERS[name]
