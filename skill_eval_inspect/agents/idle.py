"""Ends the turn of an agent CLI that has answered, and stays alive only for a command that it left running."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from inspect_ai._util.working import sample_clock, sample_timing
from inspect_ai.util import suspend_working_limit

from skill_eval_inspect.log import log


class IdleTimer:
    """Calls `end_turn` when the agent has been finished for `seconds`, with no new request.

    Claude Code waits ten minutes for a background command, even for a server that never ends. The wait is the
    agent's time only if something comes of it.
    """

    def __init__(self, seconds: float, is_finished: Callable[[], bool], end_turn: Callable[[], None]) -> None:
        self._seconds = seconds
        self._is_finished = is_finished
        self._end_turn = end_turn
        self._requests = 0
        self._waiting: asyncio.Task[None] | None = None

    @contextmanager
    def request(self) -> Iterator[None]:
        """Wraps the handling of each request."""
        self.stop()
        self._requests += 1
        try:
            yield
        finally:
            self._requests -= 1
        if not self._requests and self._is_finished():
            self._waiting = asyncio.create_task(self._wait())

    def stop(self) -> None:
        if self._waiting:
            self._waiting.cancel()

    async def _wait(self) -> None:
        started = sample_clock()
        try:
            with suspend_working_limit():
                await asyncio.sleep(self._seconds)
        except asyncio.CancelledError:
            if timing := sample_timing():
                timing.add_work(started, sample_clock())
            raise
        log.info("the agent's CLI was stopped, having answered and left a command running")
        self._end_turn()
