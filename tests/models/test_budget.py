"""The ledger and admission together, under seeded workloads with cancellation and calls that end out of order."""

import asyncio
import random
from collections import Counter

import pytest

from skill_eval_inspect.errors import StoppedError
from skill_eval_inspect.models.admission import Admission
from skill_eval_inspect.models.ledger import Ledger
from skill_eval_inspect.models.stop import Stop

pytestmark = pytest.mark.anyio

ARMS = 2
DEAREST = 0.2


class Workload:
    """Plays runs as the engine and the meter do. Time is counted in turns of the event loop, so a seed repeats."""

    def __init__(self, seed, cap, slots=64, estimate=0.1):
        self.chance = random.Random(seed)
        self.ledger, self.stop = Ledger(cap), Stop()
        self.admission = Admission(self.ledger, self.stop, slots)
        self.slots, self.estimate = asyncio.Semaphore(slots), estimate
        self.bill, self.finished, self.running, self.most_running = [], Counter(), 0, 0

    async def pause(self, longest=8):
        for _ in range(self.chance.randint(0, longest)):
            await asyncio.sleep(0)

    async def run(self, key, costs):
        await self.pause()
        place, finished = await self.admission.enter(key, self.estimate, ARMS), False
        try:
            await self.pause()
            async with self.slots:
                self.running += 1
                self.most_running = max(self.most_running, self.running)
                for cost in costs:
                    await self.call(place, cost)
                self.running -= 1
            finished = True
            self.finished[key] += 1
        finally:
            place.leave(finished=finished)

    async def call(self, place, cost):
        await place.turn()
        self.stop.check()
        try:
            async with self.ledger.reserve(DEAREST):
                await self.pause(20)
                self.bill.append(cost)
                self.ledger.charge(cost)
                place.spent += cost
        except StoppedError as error:
            self.stop.set(str(error))
            raise

    async def play(self, groups, costs, cancelled=0):
        runs = [asyncio.create_task(self.run(key, costs())) for key in range(groups) for _ in range(ARMS)]
        for run in self.chance.sample(runs, cancelled):
            await self.pause(40)
            run.cancel()
        # The limit only turns a deadlock into a failure.
        outcomes = await asyncio.wait_for(asyncio.gather(*runs, return_exceptions=True), 60)
        assert all(isinstance(outcome, None | StoppedError | asyncio.CancelledError) for outcome in outcomes)

    @property
    def pairs(self):
        return sum(count == ARMS for count in self.finished.values())


@pytest.mark.parametrize("seed", range(60))
async def test_the_cap_is_passed_by_at_most_one_call_and_nothing_is_left_waiting(seed):
    chance = random.Random(seed)
    cap = chance.choice([0, 0.05, 1, 3, 8])
    work = Workload(seed, cap, slots=chance.choice([1, 2, 5, 64]), estimate=chance.choice([0, 0.01, 0.3, 50]))

    def costs():
        return [chance.choice([0, 0.001, 0.02, DEAREST]) for _ in range(chance.randint(1, 12))]

    await work.play(12, costs, cancelled=chance.choice([0, 3, 12]))
    assert work.ledger.spent == pytest.approx(sum(work.bill))
    assert work.ledger.spent <= cap + max(work.bill, default=0)


@pytest.mark.parametrize("estimate", [0, 0.02, 0.1, 0.44, 5])
@pytest.mark.parametrize("slots", [1, 4, 64])
async def test_money_goes_to_whole_pairs_however_wrong_the_estimate(estimate, slots):
    """A run costs $0.44, so $3 could buy three pairs."""
    work = Workload(slots, 3, slots, estimate)
    await work.play(24, lambda: [0.008 + 0.0007 * turn for turn in range(26)])
    assert work.pairs >= 2
    assert "budget of $3" in work.stop.reason


@pytest.mark.parametrize("seed", range(10))
async def test_a_budget_that_just_suffices_finishes_everything(seed):
    work = Workload(seed, 12 * ARMS * 0.3 + 0.001, slots=seed + 1, estimate=10 ** (seed % 4 - 2))
    await work.play(12, lambda: [0.1] * 3)
    assert (work.pairs, work.stop.reason) == (12, None)


@pytest.mark.parametrize("cap", [None, 100])
async def test_no_run_waits_when_there_is_money_to_spare(cap):
    work = Workload(1, cap)
    await work.play(12, lambda: [0.01] * 10)
    assert work.most_running == 12 * ARMS


async def test_no_pair_starts_that_the_money_left_could_not_finish():
    work = Workload(1, 2.5, estimate=0.5)
    await work.play(4, lambda: [0.1] * 5)
    assert (work.pairs, work.ledger.spent) == (2, pytest.approx(2))
    assert "$0.5 left" in work.stop.reason
