"""What all the model calls of one command share."""

import time
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager

import anyio

from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop

LONGEST_WARM_UP = 5.0
_SECONDS_BETWEEN_NOTICES = 20
_SECONDS_BETWEEN_LOOKS_AT_STOP = 0.25


class Gateway:
    """Holds the budget and the stop signal. `say` is told when calls have to wait for a provider."""

    def __init__(self, ledger: Ledger, stop: Stop, say: Callable[[str], None] = lambda _: None) -> None:
        self.ledger = ledger
        self.stop = stop
        self.without_schemas: set[str] = set()
        """The models whose provider rejects structured output."""
        self._say = say
        self._noticed: dict[Hashable, float] = {}
        self._warmed: dict[Hashable, anyio.Event] = {}

    def notice(self, subject: Hashable, message: str) -> None:
        """Tells the user, unless they have just been told about this subject: many runs wait for one reason."""
        now = time.monotonic()
        if subject not in self._noticed or now - self._noticed[subject] > _SECONDS_BETWEEN_NOTICES:
            self._noticed[subject] = now
            self._say(message)

    async def sleep(self, seconds: float) -> None:
        """Ends early if the command is stopped."""
        with anyio.move_on_after(seconds):
            while not self.stop.reason:
                await anyio.sleep(_SECONDS_BETWEEN_LOOKS_AT_STOP)

    @asynccontextmanager
    async def warming(self, prefix: Hashable | None) -> AsyncIterator[None]:
        """The first call with this prompt prefix goes alone. The others wait briefly, then read it from the cache."""
        if prefix is None:
            yield
        elif warmed := self._warmed.get(prefix):
            with anyio.move_on_after(LONGEST_WARM_UP):
                await warmed.wait()
            warmed.set()
            yield
        else:
            warmed = self._warmed[prefix] = anyio.Event()
            try:
                yield
            finally:
                warmed.set()
