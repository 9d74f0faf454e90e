"""A tree's squared error on a block of rows, as a problem for Levenberg-Marquardt."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from lmnet.estimation.levenberg import Linearised
from lmnet.estimation.quasi_newton import Search, follow
from lmnet.estimation.rows import Sums, add_pairwise
from lmnet.network.arrays import Array, Indices
from lmnet.network.threads import map_in_threads
from lmnet.structure.refined import kernels
from lmnet.structure.refined.table import Sheet, aligned, lay_out
from lmnet.structure.refined.tree import Tree

# In chunks. A tile is one matrix product, and a part is one thread's job.
_TILE, _PART = 8, 256


class Objective:
    """JᵀJ is cheapest if `order` puts the rows of a leaf together, since a tile then meets few splits.

    A derivative is left out of a tile where its squares add up to less than the tile's share of `negligible`.
    """

    def __init__(
        self, tree: Tree, sheet: Sheet, weights: Array, order: Indices | None = None, threads: int = 1
    ) -> None:
        self._order = np.arange(len(weights)) if order is None else order
        self._plan, self._table = lay_out(tree, sheet, weights, self._order)
        self._threads, self._features = threads, tree.n_features
        chunks = len(self._table)
        # An even number of parts keeps two threads busy.
        self._parts = _runs(0, chunks, 2 * math.ceil(chunks / (2 * _PART)) if chunks > _PART else 1)
        lines = 2 * tree.n_leaves + self._plan.height + _TILE * tree.n_forms
        self._work = [aligned(lines) for _ in self._parts]
        self.negligible = np.zeros(len(tree.parameters))
        self._at: Array | None = None
        self._slope: tuple[Array, float] = np.zeros(0), 0.0

    def slope(self, parameters: Array) -> tuple[Array, float]:
        if self._at is not parameters:
            self._at, self._slope = parameters, self._sum(self._part_slope, parameters)
        return self._slope

    def loss(self, parameters: Array) -> float:
        return self.slope(parameters)[1]

    def follow(self, search: Search, start: Array) -> None:
        if len(self._parts) > 1:
            follow(self.slope, search, start)
        else:
            (gradient, loss), self._at = self.slope(start), None
            kernels.follow(search, self._plan, self._table, self._work[0], gradient.copy(), loss)

    def linearise(self, parameters: Array) -> Linearised:
        linearised = Linearised(*self._sum(self._part_linearised, parameters))
        self._at, self._slope = parameters, linearised[1:]
        return linearised

    def jacobian(self, parameters: Array) -> Array:
        """(parameters, rows), times the roots of the weights, in the table's order. It is meant for a few rows."""
        count, self._at = len(parameters), None
        kept, least, parts = np.empty(count, np.int64), np.full(count, -1.0), []
        for first, last in _tiles(0, len(self._table)):
            columns = aligned(count * (last - first))
            kernels.sweep(self._plan, parameters, self._table, first, last, self._work[0], 1, np.zeros(count))
            kernels.jacobian(self._plan, self._table, first, last, self._work[0], least, columns, kept)
            parts.append(columns.reshape(count, -1))
        return np.hstack(parts)[:, : len(self._order)]

    def state(self, parameters: Array) -> tuple[Array, Array]:
        """The residuals, and a row of ones above the warped features, in the block's own order."""
        self.slope(parameters)
        position = np.empty(len(self._order), np.int64)
        position[self._order] = np.arange(len(position))
        lines = self._table[:, kernels.RESIDUAL : kernels.ONES + 1 + self._features].transpose(1, 0, 2)
        lines = lines.reshape(len(lines), -1).take(position, axis=1)
        return lines[0], lines[1:]

    def _sum(self, function: Callable[[int, Array], Sums], parameters: Array) -> Sums:
        if len(self._parts) == 1:
            return function(0, parameters)
        parts = range(len(self._parts))
        return add_pairwise(map_in_threads(lambda part: function(part, parameters), parts, self._threads))

    def _part_slope(self, part: int, parameters: Array) -> Sums:
        gradient, (first, last) = np.zeros(len(parameters)), self._parts[part]
        return gradient, kernels.sweep(self._plan, parameters, self._table, first, last, self._work[part], 0, gradient)

    def _part_linearised(self, part: int, parameters: Array) -> Sums:
        count, tiles = len(parameters), _tiles(*self._parts[part])
        curvature, gradient = np.zeros((count, count)), np.zeros(count)
        scratch = self._work[part], aligned(count * _TILE), np.empty(count, np.int64), np.empty(count * count)
        least = self.negligible * min(1.0, _TILE / len(self._table))
        loss = kernels.linearise(self._plan, parameters, self._table, tiles, least, *scratch, curvature, gradient)
        return curvature, gradient, loss


@lru_cache(64)
def _tiles(first: int, last: int) -> Indices:
    return np.array(_runs(first, last, math.ceil((last - first) / _TILE)))


def _runs(first: int, last: int, count: int) -> list[tuple[int, int]]:
    """The range in runs of about equal length."""
    return [(first + (last - first) * i // count, first + (last - first) * (i + 1) // count) for i in range(count)]
