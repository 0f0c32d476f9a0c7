"""The budget: how much a command may spend on model calls, and how much it has spent."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.stop import Stop
from skill_eval_inspect.models.waiting import Waiters


class Ledger:
    """Counts the dollars spent, and keeps them from passing `cap` by more than one call."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._reserved: list[float] = []
        self._dearest_call = 0.0
        self._waiters = Waiters()
        self.signal = Stop()
        self.expected_per_run = 0.0
        self._runs = 0
        self._run_costs: list[float] = []

    @property
    def left(self) -> float:
        return math.inf if self.cap is None else self.cap - self.spent

    @asynccontextmanager
    async def reserve(self, most: float) -> AsyncIterator[None]:
        """Sets aside the most that one call can cost. `charge` the real cost before leaving the block.

        Waits while the calls under way could use up the budget, and raises `StoppedError` once it is spent.
        """
        await self._waiters.until(lambda: self.left <= 0 or self._held < self.left)
        if self.left <= 0:
            raise StoppedError(f"The budget of ${self.cap:g} is spent.")
        self._reserved.append(most)
        try:
            yield
        finally:
            self._reserved.remove(most)
            self._waiters.wake()

    def charge(self, dollars: float) -> None:
        self.spent += dollars
        self._dearest_call = max(self._dearest_call, dollars)

    @property
    def _held(self) -> float:
        # A provider can bill for tokens that the request does not show, so past bills count too.
        return sum(max(most, self._dearest_call) for most in self._reserved)

    @property
    def stopped(self) -> str | None:
        return self.signal.reason

    def stop(self, reason: str) -> None:
        self.signal.set(reason)

    def check(self) -> None:
        if self.left <= 0:
            self.stop(f"The budget of ${self.cap:g} is spent.")
        self.signal.check()

    async def admit_run(self) -> None:
        self.check()
        while self._runs and (self._runs + 1) * self._cost_of_a_run > self.left:
            await anyio.sleep(0.05)
            self.check()
        self._runs += 1

    def release_run(self, dollars: float) -> None:
        self._runs -= 1
        self._run_costs += [dollars] * (dollars > 0)

    @property
    def _cost_of_a_run(self) -> float:
        return sum(self._run_costs) / len(self._run_costs) if self._run_costs else self.expected_per_run
