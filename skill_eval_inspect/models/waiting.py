"""Lets tasks wait for shared state to change."""

from collections.abc import Callable

import anyio


class Waiters:
    """Needs no lock, and belongs to no event loop, so one can serve several evals in turn."""

    def __init__(self) -> None:
        self._events: list[anyio.Event] = []

    async def until(self, ready: Callable[[], bool]) -> None:
        """Returns when `ready` is true. It is asked now, and again after each `wake`."""
        while not ready():
            self._events.append(event := anyio.Event())
            try:
                await event.wait()
            finally:
                self._events.remove(event)

    def wake(self) -> None:
        for event in self._events:
            event.set()
