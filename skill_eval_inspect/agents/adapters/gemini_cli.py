"""Gemini CLI."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch, Release, Speaker
from skill_eval_inspect.frozen import fingerprint

if TYPE_CHECKING:
    from skill_eval_inspect.skill.skill import Skill

_PROVIDER_SIDE_TOOLS = ("google_web_search", "web_fetch")
_ENVIRONMENT = {
    "GEMINI_API_KEY": "relayed",
    # The relay answers only when it has the whole reply, after any retries, and the run has its own time limit.
    "GEMINI_API_HEADERS_TIMEOUT_MS": "2000000000",
    # It would otherwise start itself a second time, with a heap sized for the host's memory.
    "GEMINI_CLI_NO_RELAUNCH": "1",
}


class GeminiCli(CliAdapter):
    name = "gemini-cli"
    title = "Gemini CLI"
    release = Release("npm", "@google/gemini-cli@0.72.0", "bin/gemini")
    skill_folder = ".gemini/skills"
    memory = 384 << 20
    prompt_tokens = 11_000
    tool_names: ClassVar[Mapping[str, str]] = {
        "run_shell_command": "bash",
        "read_file": "read_file",
        "read_many_files": "read_file",
        "write_file": "write_file",
        "replace": "edit_file",
        "list_directory": "list_files",
        "glob": "list_files",
        "grep_search": "list_files",
        "activate_skill": "skill",
    }
    argument_names: ClassVar[Mapping[str, str]] = {
        "path": "file_path",
        "old_text": "old_string",
        "new_text": "new_string",
    }

    def model_may_load(self, skill: "Skill") -> bool:
        """It does not read `disable-model-invocation`."""
        return True

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """Skills are slash commands only in its interactive mode, so we expand `/name` in a case's prompt."""
        return None if bare else super().invocation(prompt, skill, bare=bare)

    def command(self, launch: Launch) -> CliCommand:
        argv = ["gemini", "--approval-mode", "yolo", "--skip-trust", "--model", launch.model_id]
        argv += ["--session-id" if launch.first_turn else "--resume", launch.session]
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            # Without a terminal, Gemini CLI limits only how long a command may go without output.
            "tools": {"shell": {"inactivityTimeout": launch.command_seconds}},
            "mcpServers": {name: {"httpUrl": url} for name, url in launch.mcp_urls.items()},
        }
        files = {
            f"{launch.home}/.gemini/settings.json": json.dumps(settings),
            f"{launch.home}/.gemini/policies/denied.toml": "".join(
                map(_denial, [*_PROVIDER_SIDE_TOOLS, *self.denied_tools(launch)])
            ),
        }
        if launch.system:
            files[f"{launch.home}/.gemini/GEMINI.md"] = launch.system
        return CliCommand(argv, launch.prompt, _ENVIRONMENT | {"GOOGLE_GEMINI_BASE_URL": launch.url}, files)

    def speaker(self, headers: Mapping[str, str], body: Mapping[str, Any]) -> Speaker | None:
        """Its requests name no agent. Only agents are offered tools, and only subagents get `complete_task`."""
        tools = {tool["name"] for group in body.get("tools") or () for tool in group.get("functionDeclarations", ())}
        if "complete_task" in tools:
            return Speaker(fingerprint(body["contents"][0]), "subagent")
        return Speaker("main") if tools else None

    def mcp_name(self, server: str, tool: str, launch: Launch) -> str:
        name = re.sub(r"[^\w.:-]", "_", "mcp_" + f"{server}_{tool}".removeprefix("mcp_"), flags=re.ASCII)
        return name if len(name) < 64 else f"{name[:30]}...{name[-30:]}"

    def timed_out(self, result: str) -> bool:
        return "Command was automatically cancelled because it exceeded the timeout" in result[:200]


def _denial(rule: str) -> str:
    """The policy for a rule: a tool, the commands that start one way, or the paths that end one way."""
    tool, _, pattern = rule.removesuffix(")").partition("(")
    fields = {"toolName": tool, "decision": "deny", "priority": 999}
    if tool == "run_shell_command" and (prefix := pattern.rstrip(":* ")):
        fields["commandPrefix"] = prefix
    elif pattern:
        # This is matched against the JSON of the call's arguments.
        pieces = re.split(r"\*+/?", pattern.removeprefix("./").lstrip("/"))
        fields["argsPattern"] = '["/]' + '[^"]*'.join(map(re.escape, pieces)) + '"'
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in fields.items())
