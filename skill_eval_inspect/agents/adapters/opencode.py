"""OpenCode."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch, Release, Speaker

if TYPE_CHECKING:
    from skill_eval_inspect.skill.skill import Skill

_ENVIRONMENT = dict.fromkeys(
    ("OPENCODE_DISABLE_MODELS_FETCH", "OPENCODE_DISABLE_LSP_DOWNLOAD", "OPENCODE_DISABLE_DEFAULT_PLUGINS"), "1"
)
"""These would wait for a network that the container lacks."""
_WITH_RIPGREP = 'mkdir -p ~/.cache/opencode/bin && ln -sf /opt/agent/bin/rg ~/.cache/opencode/bin/ && exec "$@"'
"""Its skill and search tools need ripgrep, which it would download to that folder."""
_WRITING_TOOLS = {"write", "edit", "apply_patch"}


class OpenCode(CliAdapter):
    name = "opencode"
    title = "OpenCode"
    release = Release("npm", "opencode-ai@1.19.5", "bin/opencode")
    skill_folder = ".config/opencode/skills"
    memory = 768 << 20
    prompt_tokens = 8_000
    tool_names: ClassVar[Mapping[str, str]] = {
        "bash": "bash",
        "read": "read_file",
        "write": "write_file",
        "edit": "edit_file",
        "apply_patch": "edit_file",
        "glob": "list_files",
        "grep": "list_files",
        "skill": "skill",
    }
    argument_names: ClassVar[Mapping[str, str]] = {"path": "filePath", "old_text": "oldString", "new_text": "newString"}

    def model_may_load(self, skill: "Skill") -> bool:
        """It does not read `disable-model-invocation`."""
        return True

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """`opencode run` takes `/name` as plain text, so we expand it in a case's prompt."""
        return None if bare else super().invocation(prompt, skill, bare=bare)

    def command(self, launch: Launch) -> CliCommand:
        folder = f"{launch.home}/.config/opencode"
        provider, settings = _provider(launch)
        config: dict[str, object] = {
            "model": f"{provider}/{launch.model_id}",
            "small_model": f"{provider}/{launch.model_id}",
            "enabled_providers": [provider],
            "provider": {provider: settings},
            "permission": self._permissions(launch),
            "mcp": {
                name: {"type": "remote", "url": url, "oauth": False, "timeout": 2_000_000_000}
                for name, url in launch.mcp_urls.items()
            },
            "autoupdate": False,
            "share": "disabled",
            # Snapshots serve only its undo command.
            "snapshot": False,
        }
        files = {f"{folder}/opencode.json": json.dumps(config)}
        if launch.system:
            files[f"{folder}/AGENTS.md"] = launch.system
        # With a title given, it makes no model call to write one.
        argv = ["opencode", "run", "--auto", *(["--title", launch.session] if launch.first_turn else ["--continue"])]
        if launch.effort:
            argv += ["--variant", launch.effort]
        env = _ENVIRONMENT | {"OPENCODE_EXPERIMENTAL_BASH_DEFAULT_TIMEOUT_MS": f"{launch.command_seconds}000"}
        return CliCommand(["sh", "-c", _WITH_RIPGREP, "sh", *argv], launch.prompt, env, files)

    def speaker(self, headers: Mapping[str, str], body: Mapping[str, Any]) -> Speaker | None:
        """Its own calls, which summarise or name the session, are offered no tools."""
        if not body.get("tools"):
            return None
        is_subagent = "x-opencode-parent-session-id" in headers
        return Speaker(headers.get("x-opencode-session-id", ""), "subagent" if is_subagent else None)

    def mcp_name(self, server: str, tool: str, launch: Launch) -> str:
        return re.sub(r"[^\w-]", "_", f"{server}_{tool}", flags=re.ASCII)

    def timed_out(self, result: str) -> bool:
        return "shell tool terminated command after exceeding timeout" in result[-400:]

    def _permissions(self, launch: Launch) -> dict[str, object]:
        """The patterns that each tool is denied for. Web search runs at a provider, so it is always denied."""
        denied = self.denied_tools(launch)
        # One permission, `edit`, covers every tool that writes, so it goes only when none of them is wanted.
        rules = ["websearch", *(rule for rule in denied if rule not in _WRITING_TOOLS)]
        if _WRITING_TOOLS.issubset(denied):
            rules.append("edit")
        permissions: dict[str, dict[str, str]] = {}
        for rule in rules:
            tool, _, pattern = rule.removesuffix(")").partition("(")
            name = "edit" if tool in _WRITING_TOOLS else tool
            if name in ("read", "edit"):
                pattern = "*" + pattern.removeprefix("./").lstrip("/")
            permissions.setdefault(name, {})[pattern.replace(":*", " *") or "*"] = "deny"
        # Some tools take no patterns, and accept only the short form.
        return {name: "deny" if "*" in patterns else patterns for name, patterns in permissions.items()}


def _provider(launch: Launch) -> tuple[str, dict[str, object]]:
    """OpenCode speaks Anthropic's and OpenAI's own APIs to their models, and Chat Completions to any other."""
    # The relay answers only when it has the whole reply, after any retries, and the run has its own time limit.
    no_limits = dict.fromkeys(("timeout", "headerTimeout", "chunkTimeout"), False)
    # A model that is newer than OpenCode's own list would otherwise be given no images and no effort.
    model: dict[str, object] = {"modalities": {"input": ["text", "image"], "output": ["text"]}}
    if launch.effort:
        model["reasoning"] = True
    settings: dict[str, object] = {
        "options": {"baseURL": f"{launch.url}/v1", "apiKey": "relayed", **no_limits},
        "models": {launch.model_id: model},
    }
    provider = launch.model.partition("/")[0]
    if provider in ("anthropic", "openai"):
        return provider, settings
    return "relay", settings | {"npm": "@ai-sdk/openai-compatible"}
