"""Compares a file with its fixture, unless that would take too long."""

import difflib
from collections import Counter
from itertools import islice, pairwise

FILE_WORK = 5_000_000
PAGE_WORK = 20_000_000
"""Both are in comparisons of lines, of which difflib makes a few million a second."""


class Differ:
    def __init__(self) -> None:
        self._work_left = PAGE_WORK

    def diff(self, old: list[str], new: list[str]) -> str | None:
        """A unified diff without its header. None if the two differ in too many places."""
        if (work := _work(old, new)) > min(FILE_WORK, self._work_left):
            return None
        self._work_left -= work
        return "\n".join(islice(difflib.unified_diff(old, new, lineterm=""), 2, None))


def _work(old: list[str], new: list[str]) -> int:
    """Estimates difflib's time. For each place where the two differ, it may go over every pair of equal lines."""
    places = 1 + (Counter(pairwise(new)) - Counter(pairwise(old))).total()
    times_in_new, too_common = Counter(new), max(len(new) // 100 + 1, 200 - len(new))
    equal_pairs = sum(times for line in old if (times := times_in_new[line]) <= too_common)
    return min(places, equal_pairs + 1) * (len(old) + equal_pairs)
