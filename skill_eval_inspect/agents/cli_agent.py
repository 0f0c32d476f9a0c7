"""Runs an agent CLI in the container, and answers its requests on the host, so that it needs no key or network."""

import re
import shlex
import uuid
from collections import Counter
from dataclasses import replace
from posixpath import dirname
from typing import get_args

from inspect_ai.model import ChatMessage, ChatMessageAssistant, get_model
from inspect_ai.util import ExecResult, LimitExceededError, OutputLimitExceededError

from skill_eval_inspect.agents.adapters import CLAUDE_CODE
from skill_eval_inspect.agents.adapters.base import CliAdapter, CliCommand, Launch, TurnReport
from skill_eval_inspect.agents.assignment import PROMPTS, AgentContext
from skill_eval_inspect.agents.builtin import extra_tools, limit_reached
from skill_eval_inspect.agents.cli_process import PORT, CliProcess
from skill_eval_inspect.agents.denials import Denials
from skill_eval_inspect.agents.links import link_script
from skill_eval_inspect.agents.relay.mcp import HostTool, host_servers
from skill_eval_inspect.agents.relay.model_calls import ModelCalls
from skill_eval_inspect.agents.relay.recorder import Recorder
from skill_eval_inspect.checks.tools import canonical_tool
from skill_eval_inspect.config.settings import ToolName
from skill_eval_inspect.errors import SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.mcp_mocks.answering import MockAbortedError
from skill_eval_inspect.text.shortening import clip

_URL = f"http://localhost:{PORT}"
_TOO_LONG = ("prompt is too long", "context_length_exceeded", "request_too_large")


class CliAgent:
    def __init__(self, context: AgentContext, adapter: CliAdapter) -> None:
        self._context = context
        self._adapter = adapter
        self._servers = host_servers(
            extra_tools(context), context.mcp_mocks, Denials(context.assignment.disallowed_tools)
        )
        self._paths = {name: f"/mcp/{number}" for number, name in enumerate(self._servers)}
        self._session = str(uuid.uuid4())
        self._first_turn = True
        self._thread: str | None = None

    async def work(self, messages: list[ChatMessage]) -> None:
        """Starts the CLI on the last message, and adds to the conversation until the CLI exits."""
        await self._context.ready()
        launch = self._launch(messages)
        command, (servers, recorded_names) = self._command(launch), self._offered_tools(launch)
        calls = ModelCalls(self._context, self._adapter, Recorder(messages, launch.prompt, recorded_names))
        try:
            done = await CliProcess(self._context, calls, servers).run(command)
        except (LimitExceededError, MockAbortedError):
            # Such a run is graded too.
            self._take_report(await self._printed(command, None), launch, calls.recorder)
            raise
        self._first_turn, self._thread = False, calls.recorder.main_thread or self._thread
        report = self._take_report(await self._printed(command, done), launch, calls.recorder)
        if done:
            self._check_ending(done, report, calls)
        if calls.last_output is None and report.answer:
            # The CLI answered without the main agent, as when a hook blocks the prompt.
            messages.append(ChatMessageAssistant(content=report.answer))

    def _take_report(self, printed: str, launch: Launch, recorder: Recorder) -> TurnReport:
        report = self._adapter.report(printed, launch)
        if report.plugin_refusal:
            raise SandboxError(f"{self._adapter.title} did not load the plugin: {report.plugin_refusal}")
        recorder.add_results(report.results)
        self._context.plugin_faults.extend(report.plugin_faults)
        return report

    async def _printed(self, command: CliCommand, done: ExecResult[str] | None) -> str:
        if not command.output_file:
            return done.stdout if done else ""
        try:
            printed = await self._context.workspace.sandbox.read_file(command.output_file, text=False)
        except (OSError, OutputLimitExceededError) as error:
            log.info("the output of the agent's CLI could not be read", error=str(error))
            return ""
        return printed.decode(errors="replace")

    def _launch(self, messages: list[ChatMessage]) -> Launch:
        task = self._context.assignment
        withheld = [tool for tool in get_args(ToolName) if tool not in task.tools]
        prompt, history = messages[-1].text, task.history if self._first_turn else None
        for skill in () if task.loads_plugin else task.installed:
            # A skill that is taken out of its plugin has only its short name.
            prompt = re.sub(rf"^/[\w-]+:(?={re.escape(skill.name)}(?!\S))", "/", prompt)
        if history and not self._adapter.resumes_transcripts:
            prompt, history = PROMPTS.render("history.md", history=history, prompt=prompt), None
        return Launch(
            prompt=prompt,
            history=history.transcript if history else None,
            system=messages[0].text if messages[0].role == "system" else "",
            model=str(get_model()),
            effort=task.effort,
            url=_URL,
            mcp_urls={name: _URL + path for name, path in self._paths.items()},
            home=self._context.workspace.home,
            session=self._session,
            first_turn=self._first_turn,
            thread=self._thread,
            withheld_tools=withheld,
            disallowed_tools=[self._in_known_names(rule) for rule in task.disallowed_tools],
            command_seconds=task.command_seconds,
            plugin_root=self._context.plugin_root if task.loads_plugin else None,
            mocked_servers=[f"plugin:{server.plugin}:{server.name}" for server in task.mcp_servers if server.plugin],
        )

    def _offered_tools(self, launch: Launch) -> tuple[dict[str, list[HostTool]], dict[str, str]]:
        """The tools to serve at each path, and for each name that the model calls, the one to record.

        Checks name an MCP tool as Claude Code does. Tools that this CLI would call alike get their server's name.
        """
        tools = [(server, tool) for server, own in self._servers.items() for tool in own]
        uses = Counter(self._adapter.mcp_name(server, tool.name, launch) for server, tool in tools)
        served: dict[str, list[HostTool]] = {path: [] for path in self._paths.values()}
        recorded = {}
        for server, tool in tools:
            is_shared = uses[self._adapter.mcp_name(server, tool.name, launch)] > 1
            name = f"{server}_{tool.name}" if is_shared else tool.name
            served[self._paths[server]].append(replace(tool, name=name))
            recorded[self._adapter.mcp_name(server, name, launch)] = CLAUDE_CODE.mcp_name(server, tool.name, launch)
        return served, recorded

    def _in_known_names(self, rule: str) -> str:
        """Changes another agent's name for the rule's tool to ours, which every adapter knows."""
        name, bracket, rest = rule.partition("(")
        return rule if name in self._adapter.tool_names else canonical_tool(name) + bracket + rest

    def _command(self, launch: Launch) -> CliCommand:
        """The adapter's command, after the lines of shell that every CLI needs first."""
        task, command = self._context.assignment, self._adapter.command(launch)
        script = link_script(self._context, self._adapter) if self._first_turn else ""
        if task.has_plugin_files and not task.loads_plugin:
            script += f"export CLAUDE_PLUGIN_ROOT={shlex.quote(self._context.plugin_root)}\n"
        if command.output_file:
            script += (
                f"mkdir -p {shlex.quote(dirname(command.output_file))}; exec >{shlex.quote(command.output_file)}\n"
            )
        return replace(command, argv=["sh", "-c", f'{script}exec "$@"', "sh", *command.argv])

    def _check_ending(self, done: ExecResult[str], report: TurnReport, calls: ModelCalls) -> None:
        """Raises if the turn ended at a limit or in a failure. A refusal is neither: it is graded, and marked."""
        log.debug("the agent's CLI exited", exit_code=done.returncode, errors=done.stderr[-1000:])
        stop_reason = calls.last_output.stop_reason if calls.last_output else None
        for subagent, rejection in calls.rejections.values():
            if not any(words in str(rejection) for words in _TOO_LONG):
                raise rejection
            if subagent is None:
                stop_reason = "model_length"
        if stop_reason == "model_length":
            raise limit_reached("context")
        if stop_reason == "max_tokens":
            raise limit_reached("output")
        if not done.success and stop_reason != "content_filter":
            printed = clip(f"{report.answer}\n{done.stderr}".strip(), 600)
            raise SandboxError(f"{self._adapter.title} exited with code {done.returncode}: {printed}")
