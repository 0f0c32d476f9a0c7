"""The one account that every model call of a command is checked against."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import anyio

from skill_eval_inspect.errors import StoppedError


class Ledger:
    """Under a cap, work waits until what is in flight is sure to fit, so spending ends within one call of it."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self.stopped: str | None = None
        self.expected_per_run = 0.0
        self._reserved: list[float] = []
        self._dearest_call = 0.0
        self._runs = 0
        self._run_costs: list[float] = []

    def stop(self, reason: str) -> None:
        self.stopped = self.stopped or reason

    def check(self) -> None:
        if self.cap is not None and self.spent >= self.cap:
            self.stop(f"The budget of ${self.cap:g} is spent.")
        if self.stopped:
            raise StoppedError(self.stopped)

    @asynccontextmanager
    async def call(self, estimate: Callable[[], float]) -> AsyncIterator[None]:
        """Holds room for one call. `charge` it before leaving the block."""
        least = estimate() if self.cap is not None else 0.0
        await self._until_room(lambda: sum(self._reserved) + max(least, self._dearest_call) if self._reserved else 0)
        self._reserved.append(reserved := max(least, self._dearest_call))
        try:
            yield
        finally:
            self._reserved.remove(reserved)

    def charge(self, dollars: float) -> None:
        self.spent += dollars
        self._dearest_call = max(self._dearest_call, dollars)

    async def admit_run(self) -> None:
        """Starts only as many runs as the budget can finish: half of a run is money for nothing."""
        await self._until_room(lambda: (self._runs + 1) * self._cost_of_a_run if self._runs else 0)
        self._runs += 1

    def release_run(self, dollars: float) -> None:
        self._runs -= 1
        self._run_costs += [dollars] * (dollars > 0)

    @property
    def _cost_of_a_run(self) -> float:
        return sum(self._run_costs) / len(self._run_costs) if self._run_costs else self.expected_per_run

    async def _until_room(self, needed: Callable[[], float]) -> None:
        self.check()
        while self.cap is not None and self.spent + needed() > self.cap:
            await anyio.sleep(0.05)
            self.check()
