"""Which inputs a network responds to."""

import numpy as np

from lmnet.analysis.covering import sample_rows
from lmnet.network import Network
from lmnet.network.arrays import Array

_PAIRS, _MOST_ROWS = 1024, 2**16


def importances(network: Network, X: Array, weights: Array) -> Array:
    """Each input's share of the squared change in the output when that input alone is taken from another row.

    These are Sobol's total effects, scaled to a sum of one. Unlike slopes, they see steps and categories.
    """
    random, some = np.random.default_rng(0), sample_rows(len(X), _MOST_ROWS)
    cumulative, shares = np.cumsum(weights[some]), (np.arange(_PAIRS) + random.random(_PAIRS)) / _PAIRS
    rows = X[some[np.searchsorted(cumulative, shares * cumulative[-1])]]
    others, before = random.permutation(rows), network.predict(rows)
    # A user's own function may be NaN on rows that are mixed from two.
    effects = np.zeros(network.n_inputs)
    for column in range(network.n_inputs):
        own = rows[:, column].copy()
        rows[:, column] = others[:, column]
        effects[column] = np.nansum(((network.predict(rows) - before) / network.scale) ** 2)
        rows[:, column] = own
    return effects / (effects.sum() or 1.0)
