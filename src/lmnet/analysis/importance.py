"""Which inputs a network responds to."""

import numpy as np

from lmnet.analysis.covering import sample_rows
from lmnet.network import Network
from lmnet.network.arrays import Array, Indices
from lmnet.network.threads import map_in_threads

_PAIRS, _MOST_ROWS = 1024, 2**16


def importances(network: Network, X: Array, weights: Array, threads: int = 1) -> Array:
    """Each input's share of the squared change in the output when that input alone is taken from another row.

    These are Sobol's total effects, scaled to a sum of one. Unlike slopes, they see steps and categories.
    """
    random, some = np.random.default_rng(0), sample_rows(len(X), _MOST_ROWS)
    cumulative, shares = np.cumsum(weights[some]), (np.arange(_PAIRS) + random.random(_PAIRS)) / _PAIRS
    rows = X[some[np.searchsorted(cumulative, shares * cumulative[-1])]]
    others, before = random.permutation(rows), network.predict(rows)

    def effects_of(columns: Indices) -> Array:
        mixed, effects = rows.copy(), np.zeros(network.n_inputs)
        for column in columns:
            mixed[:, column] = others[:, column]
            # A user's own function may be NaN on rows that are mixed from two.
            effects[column] = np.nansum(((network.predict(mixed) - before) / network.scale) ** 2)
            mixed[:, column] = rows[:, column]
        return effects

    parts = np.array_split(np.arange(network.n_inputs), threads)
    effects = np.sum(list(map_in_threads(effects_of, parts, threads)), axis=0)
    return effects / (effects.sum() or 1.0)
