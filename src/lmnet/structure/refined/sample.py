"""The rows that a tree is grown on. They are the same, to the bit, whatever the units and the order of the data."""

import numpy as np

from lmnet.estimation.rows import Block, Rows
from lmnet.network.arrays import Indices

MOST_ROWS = 32768
_MOST_VALUES = 2**21
# Refining magnifies the last digits, which a change of units alters, so they are rounded away.
_GRID = 2.0**32


def sample_of(rows: Rows, n_features: int) -> tuple[Block, Indices]:
    """Distinct rows, whose weights have a mean of one, and for each row drawn which of them it is.

    A copy of a row adds to its weight, but is not taken for a second measurement that agrees with it exactly.
    """
    block = rows.sample(min(MOST_ROWS, max(4096, _MOST_VALUES // (n_features + 1))))
    whole = np.rint(np.vstack([block.features, block.y]) * _GRID).astype(np.int64)
    keys = np.random.default_rng(0).integers(2**63, size=len(whole)) @ whole
    order = np.argsort(keys)
    opens = np.append(True, (np.diff(whole[:, order], axis=1) != 0).any(axis=0))
    distinct = np.empty(len(order), np.int64)
    distinct[order] = np.cumsum(opens) - 1
    weights, values = np.bincount(distinct, block.weights), np.ascontiguousarray(whole[:, order[opens]]) / _GRID
    return Block(values[:-1], values[-1], np.rint(weights / weights.mean() * _GRID).clip(1) / _GRID), distinct
