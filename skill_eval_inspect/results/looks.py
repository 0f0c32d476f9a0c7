"""When `--epochs auto` looks at the scores, and what those repeated looks do to a p-value."""

import math
from functools import lru_cache
from itertools import pairwise

import numpy as np

_FIRST = 2
_ONE_AT_A_TIME_UNTIL = 8
_GROWTH = 1.25
_GRID = 200


def looks(max_epochs: int) -> list[int]:
    """The number of epochs after each round: 2, 3 and so on to 8, then a quarter more each time."""
    epochs = [min(_FIRST, max_epochs)]
    while (last := epochs[-1]) < max_epochs:
        epochs.append(min(last + 1 if last < _ONE_AT_A_TIME_UNTIL else math.ceil(last * _GROWTH), max_epochs))
    return epochs


@lru_cache(maxsize=4096)
def allowing_for_looks(p: float, max_epochs: int | None) -> float:
    """The chance, with no true difference, that any one of the planned looks gives a p-value of `p` or less.

    This is Pocock's group-sequential test. It follows the sum of the differences, a normal random walk, from look to
    look, and adds up the chance of first crossing the bound at each. With no `max_epochs` there is only one look.
    """
    if max_epochs is None or p >= 1:
        return p
    from scipy.special import ndtr, ndtri  # Slow to load, and most iterations never get here.

    z = -ndtri(p / 2)
    sums, chances, crossed = np.zeros(1), np.ones(1), 0.0
    for before, now in pairwise([0, *looks(max_epochs)]):
        bound, step = z * math.sqrt(now), math.sqrt(now - before)
        crossed += float(chances @ (ndtr((-bound - sums) / step) + ndtr((sums - bound) / step)))
        edges = np.linspace(-bound, bound, _GRID + 1)
        chances = np.diff(ndtr((edges[:, None] - sums) / step), axis=0) @ chances
        sums = (edges[:-1] + edges[1:]) / 2
    return min(crossed, 1.0)
