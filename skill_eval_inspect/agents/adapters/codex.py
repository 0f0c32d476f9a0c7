"""Codex."""

import json
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar

from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch, Release, Speaker
from skill_eval_inspect.reading.documents import read_document

if TYPE_CHECKING:
    from skill_eval_inspect.skill.skill import Skill

_CONFIG = """
model_provider = "relay"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false

# These would wait for a network that the container lacks, or run at the provider.
features.plugins = false
features.apps = false
features.api_key_model_discovery = false
features.image_generation = false
# The relay reads every request.
features.enable_request_compression = false

[model_providers.relay]
# Under this name Codex sends what it would send to OpenAI.
name = "OpenAI"
base_url = "{url}/v1"
env_key = "RELAY_KEY"
stream_idle_timeout_ms = 2000000000
"""


class Codex(CliAdapter):
    name = "codex"
    title = "Codex"
    release = Release("pip", "openai-codex-cli-bin==0.173.0", "codex_cli_bin/bin/codex")
    skill_folder = ".agents/skills"
    memory = 320 << 20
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

    def model_may_load(self, skill: "Skill") -> bool:
        """Codex ignores `disable-model-invocation`, and reads a policy in `agents/openai.yaml`."""
        if not (file := skill.folder / "agents/openai.yaml").is_file():
            return True
        settings = read_document(file).value
        policy = settings.get("policy") if isinstance(settings, dict) else None
        return not (isinstance(policy, dict) and policy.get("allow_implicit_invocation") is False)

    def invocation(self, prompt: str, skill: str, *, bare: bool) -> str | None:
        """`$name` invokes a skill anywhere in the prompt. `/name` means nothing to Codex, so we expand that one."""
        if re.search(rf"\${re.escape(skill)}(?![\w:-])", prompt):
            return ""
        return None if bare else super().invocation(prompt, skill, bare=bare)

    def command(self, launch: Launch) -> CliCommand:
        # For the models that it knows, Codex uses kinds of tool that only OpenAI's own API takes.
        model = launch.model_id if _on_openai(launch) else "other-model"
        argv = ["codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-approvals-and-sandbox"]
        settings: dict[str, object] = {"model": model}
        if launch.effort:
            settings["model_reasoning_effort"] = launch.effort
        if launch.system:
            settings["developer_instructions"] = launch.system
        if "bash" in launch.disallowed_tools:
            settings["features.shell_tool"] = False
        # Called from a script, a tool of ours would be in the record without its arguments.
        settings["features.code_mode.direct_only_tool_namespaces"] = list(map(_namespace, launch.mcp_urls))
        for name, url in launch.mcp_urls.items():
            settings |= {f'mcp_servers."{name}".url': url, f'mcp_servers."{name}".required': True}
        config = "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in settings.items())
        files = {f"{launch.home}/.codex/config.toml": config + _CONFIG.format(url=launch.url)}
        if rules := "".join(_forbid(rule) for rule in launch.disallowed_tools):
            files[f"{launch.home}/.codex/rules/case.rules"] = rules
        argv += ["-"] if launch.first_turn else ["resume", launch.thread or "--last", "-"]
        return CliCommand(argv, launch.prompt, {"RELAY_KEY": "relayed"}, files)

    def speaker(self, headers: Mapping[str, str], body: Mapping[str, Any]) -> Speaker | None:
        turn = json.loads(headers.get("x-codex-turn-metadata", "{}"))
        if turn.get("request_kind") != "turn":
            return None
        name = turn.get("agent_name", "/root").removeprefix("/root").strip("/")
        return Speaker(turn["thread_id"], name or headers.get("x-openai-subagent"))

    def mcp_name(self, server: str, tool: str, launch: Launch) -> str:
        """Only OpenAI's API has namespaces."""
        return f"{_namespace(server)}__{_identifier(tool)}" if _on_openai(launch) else _identifier(tool)

    def runs_commands(self, tool: str) -> bool:
        """`exec` runs a script that calls the other tools."""
        return tool == "exec" or super().runs_commands(tool)


def _on_openai(launch: Launch) -> bool:
    return launch.model.startswith("openai/")


def _namespace(server: str) -> str:
    return f"mcp__{_identifier(server)}"


def _identifier(name: str) -> str:
    return re.sub(r"\W", "_", name, flags=re.ASCII)


def _forbid(rule: str) -> str:
    """Codex's rule for one such as `bash(git push:*)`. It can forbid commands only by their first words."""
    if not (prefix := re.fullmatch(r"bash\(([^*]+?)(?:[: ]\*)?\)", rule)):
        return ""
    return f'prefix_rule(pattern={json.dumps(prefix[1].split(), ensure_ascii=False)}, decision="forbidden")\n'
