"""How often, and after how long, a failed call is made again."""

import random
from collections import Counter

from skill_eval_inspect.models.failures import Failure

RETRIES = {"rate limit": 24, "outage": 10, "silence": 2}
_FIRST_WAIT = 0.5
_LONGEST_BACKOFF = {"rate limit": 60, "outage": 8, "silence": 1}
_LONGEST_RETRY_AFTER = 300


class Retries:
    """Counts the failures of one call."""

    def __init__(self) -> None:
        self._failures = Counter[str]()

    def wait_after(self, failure: Failure) -> float | None:
        """Seconds to wait before the next attempt, or None to give up."""
        earlier = self._failures[failure.kind]
        self._failures[failure.kind] += 1
        if earlier >= RETRIES.get(failure.kind, 0):
            return None
        if failure.retry_after:
            return min(failure.retry_after, _LONGEST_RETRY_AFTER)
        # The random part keeps runs that failed together from retrying together.
        return min(_FIRST_WAIT * 2.0**earlier, _LONGEST_BACKOFF[failure.kind]) * random.uniform(0.5, 1)
