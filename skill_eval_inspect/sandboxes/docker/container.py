"""One run's container, from its first command to its removal."""

import asyncio
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from skill_eval_inspect.errors import DiskLimitError, PrerequisiteError, SandboxError
from skill_eval_inspect.log import log
from skill_eval_inspect.sandboxes.docker import engine
from skill_eval_inspect.sandboxes.docker.channel import Channel, Finished
from skill_eval_inspect.sandboxes.docker.clock import CommandClock
from skill_eval_inspect.sandboxes.docker.launching import ENGINE_CALLS, Launched, spares
from skill_eval_inspect.sandboxes.specs import ContainerSpec

T = TypeVar("T")


class Container:
    """Starts on its first command."""

    def __init__(self, spec: ContainerSpec) -> None:
        self.clock = CommandClock(self._cpu_counters, spec.cpus, engine.machine()["NCPU"])
        self._spec = spec
        self._launched: Launched | None = None
        self._starting: asyncio.Task[Channel] | None = None
        self._watchdog: asyncio.Task[None] | None = None
        self._running = 0
        self._overruns = self._overruns_told = 0

    async def id(self) -> str:
        await self._channel()
        assert self._launched
        return self._launched.id

    async def run(self, script: str, stdin: bytes | None, timeout: float | None, limit: int) -> Finished:
        """Runs one line of shell. Time spent waiting for a core does not count towards `timeout`."""
        channel = await self._channel()
        self._running += 1
        told = self._overruns_told
        try:
            finished = await channel.run(script, stdin, lambda ended: self.clock.wait(ended, timeout), limit)
        finally:
            self._running -= 1
        # Raise the disk error in every running command, because some callers ignore their commands' errors.
        if self._overruns > told:
            self._overruns_told = self._overruns
            raise DiskLimitError(f"The run wrote more than its limit of {self._spec.disk:,} bytes.")
        return finished

    async def remove(self) -> None:
        self.clock.release_core()
        if self._starting is None:
            return
        await asyncio.wait([self._starting])
        if self._watchdog:
            self._watchdog.cancel()
        if launched := self._launched:
            try:
                await _engine_call(lambda: engine.remove(launched.id))
            except SandboxError as error:
                log.warning("The container is left to be removed at exit, or by `clean`", error=str(error))
        if not self._starting.exception():
            await self._starting.result().close()

    async def _channel(self) -> Channel:
        self._starting = self._starting or asyncio.create_task(self._start())
        return await asyncio.shield(self._starting)

    async def _cpu_counters(self) -> bytes:
        return await (await self._channel()).cpu_counters()

    async def _start(self) -> Channel:
        launched = self._launched = await _engine_result(spares.take(self._spec))
        container = launched.id
        self._watchdog = asyncio.create_task(self._watch_disk(container))
        return Channel(launched.stream, lambda: _kill_all(container))

    async def _watch_disk(self, container: str) -> None:
        """Kills a run's processes when it has written too much. Docker's own quota needs a rare file system."""
        allowed, last, was_running = self._spec.disk, time.monotonic(), False
        while True:
            await asyncio.sleep(1)
            due, was_running = (was_running and self._running) or time.monotonic() - last > 10, self._running > 0
            if not due:
                continue
            last = time.monotonic()
            try:
                if (used := await _engine_call(lambda: _bytes_written(container))) > allowed:
                    # What is left still has to be collected and checked, which takes room too.
                    allowed, self._overruns = used + self._spec.disk, self._overruns + 1
                    await _kill_all(container)
            except SandboxError as error:
                log.warning("The container's disk use could not be checked", error=str(error))


def _bytes_written(container: str) -> int:
    listed = engine.client().containers(filters={"id": container}, size=True)
    return sum(entry.get("SizeRw", 0) for entry in listed)


async def _kill_all(container: str) -> None:
    api = engine.client()
    await _engine_call(lambda: api.exec_start(api.exec_create(container, ["sh", "-c", "kill -9 -1"])["Id"]))


async def _engine_call(call: Callable[[], T]) -> T:
    return await _engine_result(ENGINE_CALLS.submit(call))


async def _engine_result(call: Future[T]) -> T:
    try:
        return await asyncio.wrap_future(call)
    except (PrerequisiteError, *engine.FAILURES) as error:
        raise SandboxError(f"Docker failed: {getattr(error, 'explanation', None) or error}") from error
