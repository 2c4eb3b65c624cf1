"""Rows that no tree has seen, for queries and test sets."""

import numpy as np

from conformance.requests.mixtures.dealer import Dealer
from conformance.requests.mixtures.tables import Column
from reference_cart.formulas.arithmetic import Array

#: Beside a threshold, by this share of its size: a few steps of float32.
_BESIDE = 2.0**-21


def strangers(
    dealer: Dealer, x: Array, columns: list[Column], *, missing: bool, close: bool
) -> Array:
    """These rows, with some cells moved to where a tree could cut, and some left out.

    ``close`` adds values just beside those places.
    """
    random = dealer.random
    moved = np.column_stack(
        [_moved(dealer, *pair, close) for pair in zip(x.T, columns, strict=True)]
    )
    x = np.where(random.random_sample(x.shape) < random.random_sample((len(x), 1)), moved, x)
    if missing:
        share = random.choice((0, 0, 0.15, 0.4, 0.7, 0.9), (len(x), 1))
        x[random.random_sample(x.shape) < share] = np.nan
    return x


def _moved(dealer: Dealer, values: Array, column: Column, close: bool) -> Array:
    """Any declared level; or halfway to a value nearby, or at times outside them all."""
    random, count = dealer.random, len(values)
    if column.levels is not None:
        return random.randint(column.levels, size=count).astype(float)
    seen = np.unique(column.values)
    reach = random.choice((-4, -2, -1, -1, 1, 1, 2, 3), count)
    middle = (values + seen.take(seen.searchsorted(values) + reach, mode="clip")) / 2
    if close:
        middle += random.choice((-1, 0, 0, 1), count) * _BESIDE * np.maximum(np.abs(middle), 1)
    far = random.choice((0, -1, seen[0] - 1, seen[-1] + 1, -(2**22), 2**22), count)
    return np.where(random.random_sample(count) < 0.1, far, middle).astype(np.float32).astype(float)
