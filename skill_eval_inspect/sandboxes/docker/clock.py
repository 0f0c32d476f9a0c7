"""Times a container's commands, leaving out the time that they wait for a core."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

# Inspect's public `suspend_working_limit` cannot take off a wait that is only known afterwards.
from inspect_ai._util.working import add_sample_wait
from inspect_ai.util import suspend_working_limit

from skill_eval_inspect.sandboxes.docker import cpu
from skill_eval_inspect.sandboxes.docker.cores import CoreQueue

_FIRST_READING_SECONDS = 0.5
"""A command that ends sooner is not measured, and so costs no extra request."""
_LONGEST_PAUSE_SECONDS = 2
_SHORTEST_PAUSE_SECONDS = 0.1
_RESTING_PAUSE_SECONDS = 10
_HEAVY_CPU_SECONDS = 0.4
_LONGEST_TURN_SECONDS = 15
"""After this much of its own time a command gives up its place in the queue, so that it cannot hold up all the rest."""


@dataclass
class _Turn:
    """A place in the queue for cores."""

    since: float
    used: float = 0

    @property
    def heavy(self) -> bool:
        return self.used >= _HEAVY_CPU_SECONDS


class CommandClock:
    def __init__(self, counters: Callable[[], Awaitable[bytes]], cpus: float | None, cores: int) -> None:
        """`cpus` is the container's limit, and `cores` is what the machine has."""
        self._counters = counters
        self._cpus, self._cores = cpus or cores, cores
        self._queue = CoreQueue.shared(cores)
        self._queueing, self._reading = asyncio.Lock(), asyncio.Lock()
        self._turn: _Turn | None = None
        self._last, self._last_at = cpu.CpuCounters(), 0.0
        self._was_idle = False
        self._waits: list[tuple[float, float]] = []

    async def take_core(self) -> None:
        with suspend_working_limit():
            async with self._queueing:
                if self._turn is None:
                    await self._queue.enter(self)
                    self._turn = _Turn(time.monotonic())

    def release_core(self) -> None:
        if turn := self._turn:
            self._turn = None
            self._queue.leave(self, was_heavy=turn.heavy)

    def waited_since(self, start: float) -> float:
        return sum(end - max(begin, start) for begin, end in self._waits if end > start)

    async def wait(self, ended: asyncio.Future[int], timeout: float | None) -> None:
        """Returns when a command has ended, or has had `timeout` seconds of its own.

        Meanwhile it takes each wait for a core off the working time of the Inspect sample that calls it.
        """
        started, reported = time.monotonic(), len(self._waits)
        pause, left = _FIRST_READING_SECONDS, timeout or math.inf
        while left > 0 and not ended.done():
            await asyncio.wait([ended], timeout=max(min(pause, left), _SHORTEST_PAUSE_SECONDS))
            if ended.done() and pause == _FIRST_READING_SECONDS:
                return
            if timeout or ended.done() or not self._is_resting():
                await self._measure(started)
            for begin, end in self._waits[reported:]:
                add_sample_wait(max(begin, started), end)
            reported, pause = len(self._waits), min(2 * pause, _LONGEST_PAUSE_SECONDS)
            if timeout:
                spent = time.monotonic() - started - self.waited_since(started)
                left = timeout - spent
                if spent > _LONGEST_TURN_SECONDS:
                    self.release_core()

    async def _measure(self, command_started: float) -> None:
        async with self._reading:
            reading, now = cpu.CpuCounters.parse(await self._counters()), time.monotonic()
            since = max(self._last_at, command_started)
            interval = cpu.between(self._last, reading, now - since, cpus=self._cpus, cores=self._cores)
            self._last, self._last_at = reading, now
        if interval.waited:
            self._waits.append((now - interval.waited, now))
        self._was_idle = interval.busy < (now - since) / 2
        if (turn := self._turn) and now - turn.since >= _FIRST_READING_SECONDS:
            turn.used += interval.used * min((now - turn.since) / (now - since), 1)
            if self._was_idle and not reading.runnable:
                self.release_core()
            elif turn.heavy:
                self._queue.saw_heavy_command()

    def _is_resting(self) -> bool:
        """Whether a reading can be skipped, as for an agent CLI that mostly waits for its model."""
        now = time.monotonic()
        in_long_command = self._turn and now - self._turn.since >= _FIRST_READING_SECONDS
        return self._was_idle and not in_long_command and now - self._last_at < _RESTING_PAUSE_SECONDS
