"""Claude Code."""

import json
from collections.abc import Mapping
from typing import Any, ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch, Release, Speaker, TurnReport
from skill_eval_inspect.agents.adapters.claude_code_events import read_events

_MODEL_VARIABLES = [
    *(f"ANTHROPIC_DEFAULT_{family}_MODEL" for family in ("OPUS", "SONNET", "HAIKU")),
    "CLAUDE_CODE_SUBAGENT_MODEL",
]
"""The run's model also does the work that Claude Code would give to a smaller or a larger one."""
_OWN_COMMAND_SECONDS = 120
"""At this limit its shell tool is left as it is, and the model may ask for up to ten minutes."""
_LONGEST_ARGUMENT = 100_000
_ENVIRONMENT = {
    "ANTHROPIC_API_KEY": "relayed",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # Each request then says whether it is the main agent's, a subagent's or Claude Code's own.
    "CLAUDE_CODE_GATEWAY_HINT_HEADERS": "1",
    # The relay answers only when it has the whole reply, after any retries, and the run has its own time limit.
    "API_TIMEOUT_MS": "2000000000",
    "API_FORCE_IDLE_TIMEOUT": "0",
    # The first request is to have every MCP tool, however busy the machine is.
    "MCP_CONNECTION_NONBLOCKING": "false",
    "MCP_CONNECT_TIMEOUT_MS": "120000",
    "MCP_TIMEOUT": "120000",
    # With this and --thinking-display, printing events does not change the `thinking` of its requests.
    "CLAUDE_CODE_THINKING_DISPLAY_UPDATES": "0",
    # Lets it skip permission prompts where another sandbox provider runs it as root.
    "IS_SANDBOX": "1",
}


class ClaudeCode(CliAdapter):
    name = "claude-code"
    title = "Claude Code"
    release = Release("pip", "claude-agent-sdk==0.2.205", "claude_agent_sdk/_bundled/claude")
    skill_folder = ".claude/skills"
    loads_plugins = True
    resumes_transcripts = True
    memory = 384 << 20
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

    def command(self, launch: Launch) -> CliCommand:
        argv = ["claude", "--print", "--dangerously-skip-permissions", "--model", launch.model_id]
        argv += ["--output-format", "stream-json", "--verbose", "--include-hook-events"]
        argv += ["--thinking-display", "omitted"]
        files, events = {}, f"{launch.home}/.claude/events.jsonl"
        if launch.history:
            files[history := f"{launch.home}/.claude/history-file.jsonl"] = launch.history
            argv += ["--resume", history, "--fork-session"]
        argv += ["--session-id" if launch.first_turn else "--resume", launch.session]
        if launch.system:
            files[system := f"{launch.home}/.claude/appended-system.md"] = launch.system
            argv += ["--append-system-prompt-file", system]
        if launch.effort:
            argv += ["--effort", launch.effort]
        if launch.plugin_root:
            argv += ["--plugin-dir", launch.plugin_root]
        if launch.mcp_urls:
            servers = {name: {"type": "http", "url": url, "alwaysLoad": True} for name, url in launch.mcp_urls.items()}
            argv += ["--mcp-config", json.dumps({"mcpServers": servers})]
        settings = {
            # WebSearch runs at the provider. WebFetch runs in the container, so the container's network limits it.
            "permissions": {"deny": ["WebSearch", *self.denied_tools(launch)]},
            "skipWebFetchPreflight": True,
            "deniedMcpServers": [{"serverName": name} for name in launch.mocked_servers],
        }
        env = _ENVIRONMENT | dict.fromkeys(_MODEL_VARIABLES, launch.model_id) | {"ANTHROPIC_BASE_URL": launch.url}
        if launch.command_seconds != _OWN_COMMAND_SECONDS:
            env |= dict.fromkeys(("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"), f"{launch.command_seconds}000")
        argv += ["--settings", json.dumps(settings)]
        # Claude Code trusts a piped prompt less: it would not run a skill's commands with arguments from one.
        if len(launch.prompt.encode(errors="replace")) > _LONGEST_ARGUMENT or "\0" in launch.prompt:
            return CliCommand(argv, launch.prompt, env, files, events)
        return CliCommand([*argv, "--", launch.prompt], "", env, files, events)

    def report(self, printed: str, launch: Launch) -> TurnReport:
        return read_events(printed, launch)

    def speaker(self, headers: Mapping[str, str], body: Mapping[str, Any]) -> Speaker | None:
        if (kind := headers.get("x-claude-code-request-class")) in (None, "auxiliary", "compaction"):
            return None
        if agent := headers.get("x-claude-code-agent-id"):
            return Speaker(agent, headers.get("x-claude-code-agent-type", "subagent"))
        if kind == "subagent" and "x-claude-code-agent-type" not in headers:
            # A hook of the type `agent`, which judges the work and is no part of it.
            return None
        # A forked skill that the prompt invokes has no id either. It does the whole turn, so it is the main agent.
        return Speaker(headers.get("x-claude-code-session-id", ""))

    def timed_out(self, result: str) -> bool:
        return "Command timed out after" in result[:100] or result.startswith("Command did not complete within")
