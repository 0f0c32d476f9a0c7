"""Simulates suites to measure how often a verdict is false, how often a gain is found, and what `--epochs auto` saves.

python -m benchmarks.verdicts

All the trials of a row are tested at once, as arrays. The tests check that this decides as the product does.
"""

from itertools import product

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from skill_eval_inspect.results.looks import allowing_for_looks, looks
from skill_eval_inspect.results.rounds import SMALLEST_LIFT, Z_95
from skill_eval_inspect.results.statistics import ALPHA, MIN_CASES_FOR_INTERVAL

ASSERTIONS = 5
CASES = (2, 3, 5, 10, 20)
EPOCHS = (1, 2, 3, 5)
MAX_EPOCHS = 8
GAIN = 0.2
TRIALS = 4000
DRAWS = 5000


def suites(trials, cases, epochs, gain, share_that_gains=1.0, assertions=ASSERTIONS):
    """Pass rates by arm, trial, case and epoch. Each case has its own difficulty."""
    random = np.random.default_rng([cases, epochs, round(gain * 100)])
    difficulty = random.uniform(0.1, 0.5, (trials, cases, 1))
    gains = gain * (random.random((trials, cases, 1)) < share_that_gains)
    chances = np.stack([difficulty + gains, difficulty])
    return random.binomial(assertions, chances, (2, trials, cases, epochs)) / assertions


def p_values(scores, draws=DRAWS):
    """The permutation test of every trial: one matrix of shuffled labels serves them all."""
    _, trials, cases, epochs = scores.shape
    labels = np.tile(np.repeat(np.float32([1, -1]), epochs), (draws, cases, 1))
    shuffled = np.random.default_rng(0).permuted(labels, axis=2).reshape(draws, -1)
    runs = np.concatenate(scores, axis=2).reshape(trials, -1).astype(np.float32)
    seen = np.abs(runs @ labels[0].ravel())
    return (np.count_nonzero(np.abs(runs @ shuffled.T) >= seen[:, None] - 1e-3, axis=1) + 1) / (draws + 1)


def coverage(scores, truth):
    """Of the trials that have an interval, the share whose interval holds the true lift."""
    lifts = (scores[0] - scores[1]).mean(axis=2)
    cases, spread = lifts.shape[1], lifts.std(axis=1, ddof=1)
    if cases < MIN_CASES_FOR_INTERVAL:
        return None
    margin = stdtrit(cases - 1, 1 - ALPHA / 2) * spread / np.sqrt(cases)
    return np.mean((np.abs(lifts.mean(axis=1) - truth) <= margin)[spread > 1e-9])


def in_rounds(scores, draws=DRAWS):
    """For each trial, why `--epochs auto` stops and after how many epochs."""
    _, trials, cases, most = scores.shape
    level = brentq(lambda p: allowing_for_looks(p, most) - ALPHA, 1e-4, ALPHA)
    reasons, used, going = np.full(trials, "max_epochs"), np.full(trials, most), np.arange(trials)
    for epochs in looks(most):
        seen = scores[:, going, :, :epochs]
        known = p_values(seen, draws) <= level
        error = np.sqrt(seen.var(axis=3, ddof=1).sum(axis=(0, 2)) / epochs) / cases
        largest = np.abs((seen[0] - seen[1]).mean(axis=(1, 2))) + Z_95 * np.hypot(error, 1 / (cases * epochs))
        small = ~known & (largest < SMALLEST_LIFT)
        reasons[going[known]], reasons[going[small]], used[going[known | small]] = "verdict", "too_small", epochs
        if not len(going := going[~(known | small)]):
            break
    return reasons, used


def fixed_epochs():
    yield ["Cases", "Epochs", "False verdicts", "Power, all gain", "Coverage", "Power, 1 in 5 gains", "Coverage"]
    for cases, epochs in product(CASES, EPOCHS):
        row = [cases, epochs, f"{np.mean(p_values(suites(TRIALS, cases, epochs, 0)) <= ALPHA):.1%}"]
        for gain, share in ((GAIN, 1), (0.5, 0.2)):
            scores = suites(TRIALS, cases, epochs, gain, share)
            covered = coverage(scores, gain * share)
            row += [f"{np.mean(p_values(scores) <= ALPHA):.0%}", "none" if covered is None else f"{covered:.0%}"]
        yield row


def auto_epochs():
    yield [
        *("Cases", "False verdicts", "With 1 assertion", "Epochs, no gain"),
        *(f"Gain of {GAIN} found", "Epochs", f"Gain of {SMALLEST_LIFT} called too small"),
    ]
    for cases in CASES:
        (none, epochs_none), (gaining, epochs_gaining), (slight, _) = (
            in_rounds(suites(TRIALS, cases, MAX_EPOCHS, gain)) for gain in (0, GAIN, SMALLEST_LIFT)
        )
        single, _ = in_rounds(suites(TRIALS, cases, MAX_EPOCHS, 0, assertions=1))
        yield [
            *(cases, f"{np.mean(none == 'verdict'):.1%}", f"{np.mean(single == 'verdict'):.1%}"),
            *(f"{epochs_none.mean():.1f}", f"{np.mean(gaining == 'verdict'):.0%}", f"{epochs_gaining.mean():.1f}"),
            f"{np.mean(slight == 'too_small'):.1%}",
        ]


def main():
    for title, rows in (("A fixed number of epochs", fixed_epochs()), ("--epochs auto", auto_epochs())):
        print(f"{title}\n")
        for number, row in enumerate(rows):
            print(f"| {' | '.join(map(str, row))} |", flush=True)
            if number == 0:
                print("|--:" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
