"""The queue in which runs wait to start a command while other runs' commands keep every core busy.

Taking the wait for a core off our own limits is not enough, because commands have timers too: a test runner's, or an
agent's. Starting fewer commands at once keeps those fair, and saves memory.
"""

import anyio
from anyio.lowlevel import RunVar

_QUICK_COMMANDS_PER_CORE = 4
_queue: RunVar["CoreQueue"] = RunVar("core queue")


class CoreQueue:
    """Admits one command for each core while commands need the CPU, and more while they end quickly or sleep."""

    def __init__(self, cores: int) -> None:
        self._cores = cores
        self._places = anyio.CapacityLimiter(cores)

    @classmethod
    def shared(cls, cores: int) -> "CoreQueue":
        """The queue of all the runs in this event loop."""
        if (queue := _queue.get(None)) is None:
            _queue.set(queue := cls(cores))
        return queue

    async def enter(self, run: object) -> None:
        await self._places.acquire_on_behalf_of(run)

    def leave(self, run: object, *, was_heavy: bool) -> None:
        self._places.release_on_behalf_of(run)
        if not was_heavy:
            self._places.total_tokens = min(self._places.total_tokens + 1, self._cores * _QUICK_COMMANDS_PER_CORE)

    def saw_heavy_command(self) -> None:
        self._places.total_tokens = self._cores
