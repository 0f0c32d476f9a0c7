"""Claude Code and Codex in the container. inspect-swe relays their model calls, so it needs no key or network."""

import anyio
from inspect_ai.agent import Agent, AgentState, BridgedToolsSpec
from inspect_ai.model import ChatMessage, GenerateConfig, Model, ModelOutput
from inspect_ai.tool import ToolChoice, ToolInfo
from inspect_swe import claude_code, codex_cli

from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.builtin import extra_tools
from skill_eval_inspect.config.settings import ToolName
from skill_eval_inspect.sandboxes.docker.streaming import stream_over_channel

_CLAUDE_CODE_TOOLS: dict[ToolName, list[str]] = {
    "bash": ["Bash"],
    "read_file": ["Read"],
    "write_file": ["Write"],
    "edit_file": ["Edit", "NotebookEdit"],
    "list_files": ["Glob", "Grep"],
}
# Web search goes through the model's provider, so a closed network does not stop it. Nobody could answer a dialog.
_NEVER = ["WebSearch", "WebFetch", "AskUserQuestion"]


class RealAgent:
    def __init__(self, session: AgentContext) -> None:
        stream_over_channel(session.workspace.sandbox)
        self._session = session
        self._cli: Agent | None = None
        self._system: list[ChatMessage] = []
        self._scope = anyio.CancelScope()
        self._failure: Exception | None = None

    async def work(self, messages: list[ChatMessage]) -> None:
        await self._session.ready()
        if self._cli is None:
            self._cli, self._system = self._make_cli(), [message for message in messages if message.role == "system"]
        # After the first turn the conversation holds the CLI's own system prompt, which must not be handed back to it.
        state = AgentState(messages=[*self._system, *(message for message in messages if message.role != "system")])
        try:
            with anyio.CancelScope() as self._scope:
                await self._cli(state)
        finally:
            messages[:] = state.messages
        if self._failure:
            raise self._failure

    async def _relay(
        self,
        model: Model,
        messages: list[ChatMessage],
        tools: list[ToolInfo],
        tool_choice: ToolChoice | None,
        config: GenerateConfig,
    ) -> ModelOutput:
        """A failure ends the run here. Passed on to the CLI, it would be retried, or end as the agent's answer."""
        try:
            return await self._session.generate("agent", messages, tools, tool_choice, config)
        except Exception as error:
            self._failure = error
            self._scope.cancel()
            await anyio.sleep_forever()
            raise

    def _make_cli(self) -> Agent:
        assignment, workspace = self._session.assignment, self._session.workspace
        extra = [tool.as_tool() for tool in extra_tools(self._session)]
        bridged = [BridgedToolsSpec(name="eval", tools=extra)] if extra else None
        if assignment.agent == "codex":
            return codex_cli(
                version="sandbox",
                cwd=workspace.root,
                env=workspace.env,
                filter=self._relay,
                bridged_tools=bridged,
                home_dir=f"{workspace.home}/.codex",
                web_search="disabled",
                # Called from a script, ours would be refused by the bridge, and what was handed in would be lost.
                config_overrides={"features.code_mode.direct_only_tool_namespaces": '["mcp__eval"]'},
            )
        withheld = [
            name for ours, names in _CLAUDE_CODE_TOOLS.items() if ours not in assignment.tools for name in names
        ]
        timeouts = dict.fromkeys(("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"), f"{assignment.command_seconds}000")
        return claude_code(
            version="sandbox",
            cwd=workspace.root,
            env=workspace.env | timeouts,
            filter=self._relay,
            bridged_tools=bridged,
            disallowed_tools=[*_NEVER, *withheld],
            retry_refusals=None,
        )
