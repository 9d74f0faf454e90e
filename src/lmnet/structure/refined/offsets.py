"""Offsets for an input whose many values each recur, such as a set point that marks a batch or a day.

They are steps, so they leave the model's slopes as they are. Each row has one value, so they need no matrix.
"""

from typing import NamedTuple

import numpy as np

from lmnet.estimation.evidence import gain_of_directions
from lmnet.network.arrays import Array, Indices

# With fewer values a curve has a knot at each.
_LEAST_VALUES, _MOST_VALUES, _LEAST_ROWS_PER_VALUE = 33, 2048, 3
# In log evidence, outright and for each row. Steps are ugly, so they must be clearly worth it.
_LEAST_GAIN, _LEAST_GAIN_PER_ROW = 20.0, 0.02
# Not quite a half, since a new row may lie just there, and rounding would then pick its side.
_HALF = 0.4987


class Offsets(NamedTuple):
    feature: int
    edges: Array  # Between the standardised values.
    heights: Array
    determined: float
    cost: float  # In log evidence.

    def at(self, features: Array) -> Array:
        return self.heights[np.searchsorted(self.edges, features[self.feature])]


class Recurring:
    """The features that may have offsets, with the rank of each row's value."""

    def __init__(self, features: Array, allowed: frozenset[int]) -> None:
        self._ranked: dict[int, tuple[Array, Indices]] = {}
        for feature in sorted(allowed):
            values = np.unique(features[feature])
            if _LEAST_VALUES <= len(values) <= min(_MOST_VALUES, features.shape[1] / _LEAST_ROWS_PER_VALUE):
                self._ranked[feature] = (
                    values[:-1] + _HALF * np.diff(values),
                    np.searchsorted(values, features[feature]),
                )

    def fitted(
        self, before: tuple[Offsets, ...], residuals: Array, weights: Array, noise: float
    ) -> tuple[Offsets, ...]:
        """One pass of backfitting, which updates `residuals` in place."""
        known, found = {offsets.feature: offsets.heights for offsets in before}, []
        for feature, (edges, ranks) in self._ranked.items():
            if feature in known:
                residuals += known[feature][ranks]
            sizes, pulls = np.bincount(ranks, weights) / noise, np.bincount(ranks, weights * residuals) / noise
            gain, variance = gain_of_directions(sizes, pulls**2)
            if gain > (0 if feature in known else max(_LEAST_GAIN, _LEAST_GAIN_PER_ROW * len(ranks))):
                ratios = variance * sizes
                heights = variance * pulls / (1 + ratios)
                residuals -= heights[ranks]
                cost = (np.log1p(ratios).sum() + heights @ heights / variance) / 2
                found.append(Offsets(feature, edges, heights, float((ratios / (1 + ratios)).sum()), float(cost)))
        return tuple(found)
