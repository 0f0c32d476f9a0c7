"""One start of an agent CLI: runs it in the container, and answers its requests until it ends."""

import asyncio
from collections.abc import Mapping, Sequence
from functools import partial

import anyio
from inspect_ai._util.working import untracked_sandbox_execs
from inspect_ai.util import ExecResult, suspend_working_limit

from skill_eval_inspect.agents.adapters.base import CliCommand
from skill_eval_inspect.agents.assignment import AgentContext
from skill_eval_inspect.agents.idle import IdleTimer
from skill_eval_inspect.agents.relay.http import HttpRequest, HttpResponse, serve_http
from skill_eval_inspect.agents.relay.mcp import HostTool, answer_mcp
from skill_eval_inspect.agents.relay.model_calls import ModelCalls
from skill_eval_inspect.agents.relay.protocols import protocol_for
from skill_eval_inspect.sandboxes.relay.serving import relay

PORT = 13131
"""Where the CLI finds the relay, on the container's loopback."""

_LONGEST_START_SECONDS = 300
"""After this the clock runs, so that a CLI that hangs as it starts still reaches the run's time limit."""


class CliProcess:
    def __init__(self, context: AgentContext, calls: ModelCalls, servers: Mapping[str, Sequence[HostTool]]) -> None:
        """`servers` has the tools of each MCP server that runs on the host, by its URL's path."""
        self._workspace = context.workspace
        self._calls = calls
        self._servers = servers
        self._running = anyio.CancelScope()
        self._started = anyio.Event()
        self._failure: Exception | None = None
        self._idle = IdleTimer(context.assignment.command_seconds, calls.recorder.is_finished, self._running.cancel)

    async def run(self, command: CliCommand) -> ExecResult[str] | None:
        """Returns None if the CLI had answered but did not exit, and so was stopped."""
        sandbox, env = self._workspace.sandbox, {**self._workspace.env, **command.env}
        starting = asyncio.create_task(self._stop_clock_while_starting())
        try:
            for path, text in command.files.items():
                await sandbox.write_file(path, text)
            async with relay(sandbox, {PORT: partial(serve_http, self._answer)}):
                # Inspect would count all of this command as the agent's time, waits for the provider included.
                with self._running, untracked_sandbox_execs():
                    return await sandbox.exec(
                        list(command.argv), command.stdin, self._workspace.root, env, concurrency=False
                    )
        finally:
            starting.cancel()
            self._idle.stop()
            self._workspace.release_core()
        if self._failure:
            raise self._failure
        return None

    async def _stop_clock_while_starting(self) -> None:
        """Many CLIs start at once and wait for the same cores, so the run's time begins at the first model call."""
        with suspend_working_limit(), anyio.move_on_after(_LONGEST_START_SECONDS):
            await self._started.wait()

    async def _answer(self, request: HttpRequest) -> HttpResponse:
        """A limit or a provider's fault ends the run here. The CLI would retry it, or give it as its answer."""
        try:
            with self._idle.request():
                if request.path in self._servers:
                    return await answer_mcp(self._servers[request.path], request)
                if protocol_for(request.path):
                    self._started.set()
                return await self._calls.answer(request)
        except Exception as error:
            self._failure = self._failure or error
            self._running.cancel()
            await anyio.sleep_forever()
            raise
