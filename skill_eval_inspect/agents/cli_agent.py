"""Runs an agent CLI in the container, and answers its requests on the host, so that it needs no key or network."""

import uuid
from functools import partial
from typing import get_args

import anyio
from inspect_ai._util.working import untracked_sandbox_execs
from inspect_ai.model import ChatMessage, ChatMessageAssistant, get_model
from inspect_ai.util import ExecResult

from skill_eval_inspect.agents.adapters import CLAUDE_CODE
from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.builtin import extra_tools, limit_reached
from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.links import link_script
from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, serve_http
from skill_eval_inspect.agents.relay.mcp import answer_mcp, host_servers
from skill_eval_inspect.agents.relay.model_calls import ModelCalls
from skill_eval_inspect.agents.relay.recorder import Recorder
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.settings import ToolName
from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.relay.serving import relay
from skill_eval_inspect.text.shortening import clip

PORT = 13131
"""Where the CLI finds the relay, on the container's loopback."""

_URL = f"http://localhost:{PORT}"
_TOO_LONG = ("prompt is too long", "context_length_exceeded", "request_too_large")


class CliAgent:
    def __init__(self, context: AgentContext, adapter: CliAdapter) -> None:
        self._context = context
        self._adapter = adapter
        self._servers = host_servers(
            extra_tools(context), context.mcp_mocks, Denials(context.assignment.disallowed_tools)
        )
        self._session = str(uuid.uuid4())
        self._first_turn = True

    async def work(self, messages: list[ChatMessage]) -> None:
        """Starts the CLI on the last message, and adds to the conversation until the CLI exits."""
        await self._context.ready()
        launch = self._launch(messages)
        calls = ModelCalls(self._context, self._adapter, Recorder(messages, launch.prompt, self._mcp_names()))
        done = await self._run(self._adapter.command(launch), calls)
        self._first_turn = False
        log.debug("the agent's CLI exited", exit_code=done.returncode, errors=done.stderr[-1000:])
        if not done.success:
            self._explain_failure(done, calls)
        elif calls.last_output is None and done.stdout.strip():
            # The CLI answered without the main agent, as it does for a command whose skill runs in a subagent.
            messages.append(ChatMessageAssistant(content=done.stdout.strip()))

    def _launch(self, messages: list[ChatMessage]) -> Launch:
        task = self._context.assignment
        withheld = [tool for tool in get_args(ToolName) if tool not in task.tools]
        prompt, history = messages[-1].text, task.history if self._first_turn else None
        if history and not self._adapter.resumes_transcripts:
            prompt, history = PROMPTS.render("history.md", history=history, prompt=prompt), None
        return Launch(
            prompt=prompt,
            history=history.transcript if history else None,
            system=messages[0].text if messages[0].role == "system" else "",
            model=str(get_model()),
            effort=task.effort,
            url=_URL,
            mcp_urls={name: f"{_URL}/mcp/{number}" for number, name in enumerate(self._servers)},
            home=self._context.workspace.home,
            session=self._session,
            first_turn=self._first_turn,
            withheld_tools=withheld,
            disallowed_tools=[self._in_known_names(rule) for rule in task.disallowed_tools],
            command_seconds=task.command_seconds,
            plugin_root=self._context.plugin_root if task.loads_plugin else None,
            mocked_servers=[f"plugin:{server.plugin}:{server.name}" for server in task.mcp_servers if server.plugin],
        )

    def _mcp_names(self) -> dict[str, str]:
        """Checks name an MCP tool as Claude Code does, whichever agent called it."""
        tools = ((server, tool.name) for server, tools in self._servers.items() for tool in tools)
        return {self._adapter.mcp_name(*tool): CLAUDE_CODE.mcp_name(*tool) for tool in tools}

    def _in_known_names(self, rule: str) -> str:
        """Changes another agent's name for the rule's tool to ours, which every adapter knows."""
        name, bracket, rest = rule.partition("(")
        return rule if name in self._adapter.tool_names else canonical_tool(name) + bracket + rest

    async def _run(self, command: CliCommand, calls: ModelCalls) -> ExecResult[str]:
        workspace = self._context.workspace
        servers = {f"/mcp/{number}": tools for number, tools in enumerate(self._servers.values())}
        failures: list[Exception] = []
        running = anyio.CancelScope()

        async def answer(request: HttpRequest) -> HttpResponse:
            try:
                if request.path in servers:
                    return await answer_mcp(servers[request.path], request)
                return await calls.answer(request)
            except Exception as error:
                # A limit or a provider's fault ends the run here. The CLI would retry it, or give it as its answer.
                failures.append(error)
                running.cancel()
                await anyio.sleep_forever()
                raise

        for path, text in command.files.items():
            await workspace.sandbox.write_file(path, text)
        env = {**workspace.env, **command.env}
        if self._context.assignment.has_plugin_files and not self._context.assignment.loads_plugin:
            env["CLAUDE_PLUGIN_ROOT"] = self._context.plugin_root
        links = link_script(self._context, self._adapter) if self._first_turn else ""
        argv = ["sh", "-c", f'{links}exec "$@"', "sh", *command.argv]
        try:
            async with relay(workspace.sandbox, {PORT: partial(serve_http, answer)}):
                # Inspect would count all of this command as the agent's time, waits for the provider included.
                with running, untracked_sandbox_execs():
                    return await workspace.sandbox.exec(
                        argv, command.stdin, workspace.root, env, timeout_retry=False, concurrency=False
                    )
        finally:
            workspace.release_core()
        raise failures[0]

    def _explain_failure(self, done: ExecResult[str], calls: ModelCalls) -> None:
        """Raises the reason for which the CLI failed. A refusal is none: that run is graded, and marked as refused."""
        stop_reason = calls.last_output.stop_reason if calls.last_output else None
        if stop_reason == "model_length" or any(words in str(calls.rejection) for words in _TOO_LONG):
            raise limit_reached("context")
        if calls.rejection:
            raise calls.rejection
        if stop_reason == "max_tokens":
            raise limit_reached("output")
        if stop_reason != "content_filter":
            printed = clip(f"{done.stdout}\n{done.stderr}".strip(), 600)
            raise SandboxError(f"{self._adapter.title} exited with code {done.returncode}: {printed}")
