"""Simulates suites to measure the verdict's false-alarm rate, its power and the interval's coverage.

python -m benchmarks.verdicts
"""

from itertools import product
from statistics import fmean

import numpy as np

from skill_eval_inspect.results import statistics

ASSERTIONS = 5
CASES = (2, 3, 5, 10, 20)
EPOCHS = (1, 2, 3, 5)
GAIN = 0.2


def suite(random, cases, epochs, share_that_gains):
    """Each case has its own difficulty. A share of them gain, by as much as makes the mean gain that is returned."""
    difficulty = random.uniform(0.1, 0.5, cases)
    gain = {0: 0, 1: GAIN}.get(share_that_gains, 0.5)
    gains = gain * (random.random(cases) < share_that_gains)
    treated, control = (
        random.binomial(ASSERTIONS, p[:, None], (cases, epochs)) / ASSERTIONS for p in (difficulty + gains, difficulty)
    )
    return [statistics.Pair(list(a), list(b)) for a, b in zip(treated, control, strict=True)], gain * share_that_gains


def simulate(cases, epochs, share_that_gains, trials, draws=2000):
    """The share of trials that reach a verdict, and of those with an interval, the share that it covers."""
    random, verdicts, covered = np.random.default_rng([cases, epochs, round(share_that_gains * 100)]), [], []
    for _ in range(trials):
        pairs, truth = suite(random, cases, epochs, share_that_gains)
        verdicts.append(statistics.p_value(pairs, draws) <= statistics.ALPHA)
        if interval := statistics.interval(pairs):
            covered.append(interval[0] <= truth <= interval[1])
    return fmean(verdicts), fmean(covered) if covered else None


def main(trials=2000):
    print("| Cases | Epochs | False verdicts | Power, all gain | Coverage | Power, 1 in 5 gains | Coverage |")
    print("|--:" * 7 + "|")
    for cases, epochs in product(CASES, EPOCHS):
        (false, _), *gaining = (simulate(cases, epochs, share, trials) for share in (0, 1, 0.2))
        cells = ["none" if figure is None else f"{figure:.0%}" for pair in gaining for figure in pair]
        print(f"| {cases} | {epochs} | {false:.1%} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
