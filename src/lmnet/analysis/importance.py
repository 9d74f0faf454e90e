"""Which inputs a network responds to."""

from functools import cache

import numpy as np

from lmnet.network import Network
from lmnet.network.arrays import Array, Indices

_PAIRS, _MOST_ROWS = 1024, 2**17


def importances(network: Network, X: Array, weights: Array) -> Array:
    """Each input's share of the squared change in the output when that input alone is taken from another row.

    These are Sobol's total effects, scaled to a sum of one. Unlike slopes, they see steps and categories.
    """
    step = 1 + len(X) // _MOST_ROWS
    cumulative = np.cumsum(weights[::step])
    rows = X[::step][np.searchsorted(cumulative, (np.arange(_PAIRS) + 0.5) * (cumulative[-1] / _PAIRS))]
    others, before = rows[_partners()], network.predict(rows)
    # A user's own function may be NaN on rows that are mixed from two.
    effects = np.zeros(network.n_inputs)
    for column in range(network.n_inputs):
        own = rows[:, column].copy()
        rows[:, column] = others[:, column]
        effects[column] = np.nansum(((network.predict(rows) - before) / network.scale) ** 2)
        rows[:, column] = own
    return effects / (effects.sum() or 1.0)


@cache
def _partners() -> Indices:
    return np.random.default_rng(0).permutation(_PAIRS)
