"""The budget: how much a command may spend on model calls, and how much it has spent."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.waiting import Waiters


class Ledger:
    """Counts the dollars spent, and keeps them from passing `cap` by more than one call."""

    def __init__(self, cap: float | None = None) -> None:
        self.cap = cap
        self.spent = 0.0
        self._reserved: list[float] = []
        self.dearest_call = 0.0
        self._waiters = Waiters()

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
        self.dearest_call = max(self.dearest_call, dollars)

    @property
    def _held(self) -> float:
        # A provider can bill for tokens that the request does not show, so past bills count too.
        return sum(max(most, self.dearest_call) for most in self._reserved)
