"""Where runs wait to start: first for the budget, then for one of the `-j` slots."""

from collections.abc import Hashable

import anyio

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.admission import Admission, Place
from skill_eval_inspect.models.gateway import Gateway


class RunQueue:
    def __init__(self, gateway: Gateway, slots: int) -> None:
        self._stop = gateway.stop
        self._admission = Admission(gateway.ledger, gateway.stop, slots)
        self._size = slots
        self._slots = anyio.Semaphore(slots)
        self.was_crowded = False
        """Whether two runs were ever under way at once."""

    async def enter(self, group: Hashable, size: int, expected_cost: float) -> Place:
        """The `size` runs of one `group` are paid for together. Raises StoppedError if this run may never start."""
        place = await self._admission.enter(group, expected_cost, size)
        await self._slots.acquire()
        self.was_crowded |= self._size - self._slots.value > 1
        if self._stop.reason:
            self.leave(place, finished=False)
            raise StoppedError(self._stop.reason)
        return place

    def leave(self, place: Place, *, finished: bool) -> None:
        place.leave(finished=finished)
        self._slots.release()
