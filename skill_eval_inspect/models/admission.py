"""Decides which runs may start and go on under a budget, so that the money buys finished runs.

The runs of one case and epoch form a group, since one arm is of little use without the other. Groups are served in
the order in which they arrive. A group starts when the budget should cover it and all the groups before it, and it
pauses between calls when that stops being true.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from statistics import fmean

from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop
from skill_eval_inspect.models.waiting import Waiters

_SMALLEST_ESTIMATE = 1e-6
_MARGIN_ON_A_GUESS = 4
"""Until one run has finished, runs are taken to cost this many times their estimate."""
_MARGIN_ON_A_MEAN = 1.2


@dataclass(eq=False)
class _Group:
    expected: float
    """The estimated cost of each run."""
    unfinished: int
    """Includes the runs that have not arrived yet."""
    places: list["Place"] = field(default_factory=list)
    admitted: bool = False
    waiters: Waiters = field(default_factory=Waiters)


@dataclass(eq=False)
class Place:
    """One run's place in the queue for the budget. Give it to the run's `Meter`."""

    admission: "Admission"
    key: Hashable
    spent: float = 0.0
    calling: bool = False
    """Whether the run has begun to call a model. Before that, it may still be waiting for a sandbox."""

    async def turn(self) -> None:
        """Waits while earlier groups need all the money that is left."""
        self.calling = True
        await self.admission.turn_of(self)

    def leave(self, *, finished: bool) -> None:
        """Call this however the run ends. Only the cost of a `finished` run is used to predict the others."""
        self.admission.remove(self, finished=finished)


class Admission:
    """The queue of one command's runs. Without a cap, nothing waits in it.

    `slots` is how many runs can go on at once. Admitting more would let later groups take the sandboxes first.
    """

    def __init__(self, ledger: Ledger, stop: Stop, slots: float = math.inf) -> None:
        self._slots = slots
        self._ledger = ledger
        self._stop = stop
        self._groups: dict[Hashable, _Group] = {}
        self._ratios: list[float] = []
        """For each finished run, its real cost divided by its estimate."""
        self._paused = Waiters()

    async def enter(self, key: Hashable, expected: float, runs: int = 1) -> Place:
        """Waits until this run may start. Raises `StoppedError` if it never may.

        `runs` is how many runs will enter with this `key`, and `expected` is the estimated cost of each, in dollars.
        """
        self._stop.check()
        place = Place(self, key)
        if self._ledger.cap is None:
            return place
        group = self._groups.setdefault(key, _Group(max(expected, _SMALLEST_ESTIMATE), runs))
        group.places.append(place)
        try:
            self._admit()
            await group.waiters.until(lambda: group.admitted or bool(self._stop.reason))
            self._stop.check()
        except BaseException:
            place.leave(finished=False)
            raise
        return place

    async def turn_of(self, place: Place) -> None:
        if group := self._groups.get(place.key):
            await self._paused.until(lambda: bool(self._stop.reason) or self._may_go_on(group))

    def remove(self, place: Place, *, finished: bool) -> None:
        group = self._groups.get(place.key)
        if group is None or place not in group.places:
            return
        group.places.remove(place)
        group.unfinished -= 1
        if finished and place.spent:
            self._ratios.append(place.spent / group.expected)
        if group.unfinished <= 0 and not group.places:
            del self._groups[place.key]
        self._admit()
        self._paused.wake()

    def _admit(self) -> None:
        """Starts the waiting groups that the budget covers. When nothing is running, the first gets its chance."""
        running = sum(max(g.unfinished, 1) for g in self._groups.values() if g.admitted and g.places)
        for group, needed in self._needs():
            if group.admitted or not group.places:
                continue
            if not running:
                self._stop_if_hopeless(group)
            if self._stop.reason:
                group.waiters.wake()
            elif not running or (running < self._slots and needed <= self._ledger.left):
                group.admitted = True
                running += max(group.unfinished, 1)
                group.waiters.wake()
            else:
                break

    def _stop_if_hopeless(self, group: _Group) -> None:
        """Stops the command if the group could not finish even at the lowest cost seen so far.

        Its last call may pass the cap, so the money left need not cover that one.
        """
        left, cap = self._ledger.left, self._ledger.cap
        if left <= 0:
            self._stop.set(f"The budget of ${cap:g} is spent.")
        elif left + self._ledger.dearest_call <= min(self._ratios, default=0) * group.expected * group.unfinished:
            self._stop.set(f"The budget of ${cap:g} is nearly spent: the ${left:.2g} left would not finish more runs.")

    def _may_go_on(self, own: _Group) -> bool:
        # A run gives way only to runs that are calling a model. Any other might be waiting for this run's sandbox slot.
        behind_another = False
        for group, needed in self._needs():
            if group is own:
                return not behind_another or needed <= self._ledger.left
            behind_another = behind_another or any(place.calling for place in group.places)
        return True

    def _needs(self) -> Iterator[tuple[_Group, float]]:
        """Each group in order, with the money still needed to finish it and the groups before it."""
        ratio, needed = self._predicted_ratio(), 0.0
        for group in self._groups.values():
            each = ratio * group.expected
            needed += each * max(group.unfinished - len(group.places), 0)
            # A run that has outspent the prediction is not over yet, so it still needs something.
            needed += sum(max(each - place.spent, place.spent / 4) for place in group.places)
            yield group, needed

    def _predicted_ratio(self) -> float:
        if self._ratios:
            return _MARGIN_ON_A_MEAN * fmean(self._ratios)
        so_far = (place.spent / group.expected for group in self._groups.values() for place in group.places)
        return max(_MARGIN_ON_A_GUESS, 2 * max(so_far, default=0))
