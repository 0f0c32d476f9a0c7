"""Long-running commands on a container's own channel.

Inspect's `exec_remote` starts a helper for each start, poll and kill, at half a second of CPU a time. That is most of
what a real agent's run would cost, and a channel that never drops has no need of it.
"""

import asyncio
import uuid
from collections.abc import AsyncIterator

import anyio
from inspect_ai.util import (
    ExecCompleted,
    ExecOutput,
    ExecRemoteAwaitableOptions,
    ExecRemoteStreamingOptions,
    ExecResult,
    ExecStderr,
    ExecStdout,
    SandboxEnvironment,
    override_sandbox_output_limit,
)

from skill_eval_inspect.sandboxes.providers import ContainerSandbox

_OUTPUT_BYTES = 256 << 20
_READ_SECONDS = 5
"""Output only marks spans in the log, so it is read no more often than Inspect would. An exit is seen at once."""
_BRIDGE_PORT = "BRIDGE_MODEL_SERVICE_PORT"


def stream_over_channel(sandbox: SandboxEnvironment) -> None:
    """Inspect's wrapper of a sandbox does not pass `exec_remote` on to its provider, so ours is set on the wrapper."""
    try:
        container = sandbox.as_type(ContainerSandbox)
    except TypeError:
        return

    async def exec_remote(
        cmd: list[str], options: ExecRemoteStreamingOptions | ExecRemoteAwaitableOptions, *, stream: bool = True
    ) -> "Process | ExecResult[str]":
        with override_sandbox_output_limit(_OUTPUT_BYTES, "exec"):
            if not stream:
                return await container.exec(cmd, options.input, options.cwd, options.env)
            process = Process(container, cmd, options)
        # The CLI starts next, and must find the bridge there.
        if port := (options.env or {}).get(_BRIDGE_PORT):
            await process.listening(int(port))
        return process

    sandbox.exec_remote = exec_remote  # type: ignore[method-assign,assignment]


class Process:
    """As much of `ExecRemoteProcess` as Inspect's bridge and inspect-swe use."""

    def __init__(
        self,
        sandbox: ContainerSandbox,
        cmd: list[str],
        options: ExecRemoteStreamingOptions | ExecRemoteAwaitableOptions,
    ) -> None:
        self._sandbox = sandbox
        self._stdout = f"/var/tmp/.{uuid.uuid4().hex}"
        redirected = ["sh", "-c", 'exec "$@" >"$0"', self._stdout, *cmd]
        self._task = asyncio.create_task(sandbox.exec(redirected, options.input, options.cwd, options.env))

    async def __aiter__(self) -> AsyncIterator[ExecOutput]:
        lines, ended = 0, False
        try:
            while not ended:
                ended = await self._ends_within(_READ_SECONDS)
                if self._task.cancelled():
                    return
                with override_sandbox_output_limit(_OUTPUT_BYTES, "exec"):
                    new = (await self._sandbox.exec(["tail", "-n", f"+{lines + 1}", self._stdout], cwd="/")).stdout
                if whole := new if ended else new[: new.rfind("\n") + 1]:
                    lines += whole.count("\n")
                    yield ExecStdout(whole)
            result = self._task.result()
            if result.stderr:
                yield ExecStderr(result.stderr)
            yield ExecCompleted(result.returncode)
        finally:
            await self.kill()

    async def listening(self, port: int) -> None:
        """Returns too if the process ends first."""
        listener = ["grep", "-q", f":{port:04X} 00000000:0000 0A", "/proc/net/tcp"]
        try:
            while not await self._ends_within(0.4) and not (await self._sandbox.exec(listener, cwd="/")).success:
                pass
        except BaseException:
            await self.kill()
            raise

    async def kill(self) -> None:
        self._task.cancel()
        with anyio.CancelScope(shield=True):
            await asyncio.gather(self._task, return_exceptions=True)

    async def _ends_within(self, seconds: float) -> bool:
        return bool((await asyncio.wait([self._task], timeout=seconds))[0])
