"""Comparing models by their residuals on rows that they did not see."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from lmnet.estimators.data import Data
from lmnet.network.arrays import Array, Indices

# Mean squared errors are relative to the target's variance. Below this one, they are rounding.
_EXACT = 1e-14
# Ratios of mean squared errors. Below the first, two models are as good as each other however many rows say otherwise.
# Above the second they are not, however few rows there are.
_NEGLIGIBLE, CONSIDERABLE = 1.004, 1.1
_STANDARD_ERRORS = 0.5
_GROSS = 4.0**2


@dataclass(frozen=True, eq=False)
class Judge:
    """A loss is a row's squared residual, relative to each output's spread. It is NaN where it was not measured."""

    data: Data
    spreads: Array

    def losses(self, predictions: Array, shrinkage: Array | float = 1.0) -> Array:
        return np.mean(shrinkage * ((predictions - self.data.Y) / self.spreads) ** 2, axis=1)

    def mean(self, losses: Array) -> float:
        known = ~np.isnan(losses)
        return float(np.average(losses[known], weights=self.data.weights[known])) if known.any() else math.nan

    def compare(self, losses: Array, reference: Array) -> tuple[float, float]:
        """The ratio of the mean losses on the rows that both have, and its standard error."""
        both = ~np.isnan(losses + reference)
        weights, level = self.data.weights[both], max(self.mean(np.where(both, reference, np.nan)), _EXACT)
        excess = (losses - reference)[both] / level
        mean = np.average(excess, weights=weights)
        # The rows of one group err together, so they count as one observation.
        sums = np.bincount(self._units[both], weights * (excess - mean))
        return 1 + float(mean), float(np.linalg.norm(sums) / weights.sum())

    def recommend(self, losses: Mapping[str, Array], sizes: Mapping[str, float]) -> tuple[str, str]:
        """The smallest model whose error cannot be told from the lowest, and the one with the lowest."""
        leader = self.leader(losses)

        def ties(name: str) -> bool:
            ratio, error = self.compare(losses[name], losses[leader])
            return ratio <= min(max(_NEGLIGIBLE, 1 + _STANDARD_ERRORS * error), CONSIDERABLE)

        # Sizes are effective parameters, and part of one is no saving.
        rivals = [name for name in losses if sizes[name] < sizes[leader] - 0.5 and ties(name)]
        return min(rivals, key=lambda name: round(sizes[name], 3), default=leader), leader

    def leader(self, losses: Mapping[str, Array]) -> str:
        leader, *others = losses
        for name in others:
            if self.compare(losses[name], losses[leader])[0] < 1 - 1e-6:
                leader = name
        return leader

    def gross_rows(self, losses: Mapping[str, Array]) -> Array:
        """Rows that every model misses by far. They say nothing about the models, and would drown what does."""
        least = np.fmin.reduce(list(losses.values()))
        typical, gross = losses[self.leader(losses)], np.zeros(len(least), bool)
        for _ in range(3):
            gross = least > _GROSS * max(self.mean(np.where(gross, np.nan, typical)), _EXACT)
        return gross

    @cached_property
    def _units(self) -> Indices:
        return np.arange(len(self.data)) if self.data.groups is None else self.data.groups


def spreads_of(data: Data) -> Array:
    """Each output's standard deviation, or its size if it is constant."""
    sizes = np.abs(data.Y).max(axis=0)
    sizes[sizes == 0] = 1
    spreads = np.std(data.Y / sizes, axis=0)
    return sizes * np.where(spreads > 1e-14, spreads, 1)
