"""Growth by splitting the worst leaf in two, which LOLIMOT, HILOMOT and LHM share."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from lmnet.errors import DataError
from lmnet.estimation.criteria import ERROR_FLOOR, first_lowest
from lmnet.estimation.local import Fit, design_of, grams_of, ridge_for_few_rows, solve
from lmnet.estimation.rows import Block
from lmnet.network import Partition
from lmnet.network.arrays import Array, Indices
from lmnet.network.terms import Terms
from lmnet.structure import split_kernels as at
from lmnet.structure.stages import Proposal

# Splits are compared on the rows where the leaf's validity is above this.
NEGLIGIBLE = 1e-2
# The children's ridge, per unit of the error variance. It only holds slopes that the leaf's rows leave open.
RIDGE = 1e-2
MOST_AXES = 12
SMOOTHNESS = 0.2, 5.0


class Region(NamedTuple):
    """The rows where one leaf matters, as the first arguments of the kernels that try splits."""

    design: Array
    z: Array  # A row of ones, then the scheduling variables.
    rows: Array
    ridge: float
    pair: Array

    def masses(self) -> Array:
        rows = self.rows
        return rows[at.WEIGHT] * rows[at.BASIS] / (rows[at.BASIS] + rows[at.OTHERS])

    def best(self, losses: Array) -> int | None:
        """The position of the best split, if any is possible."""
        index = first_lowest(losses, ERROR_FLOOR * self.design.shape[1])
        return index if losses[index] < np.inf else None

    def promising_axes(self) -> Indices:
        """All axes or, of many, those along which the leaf's errors look most like a bend or a change of slope."""
        if len(self.z) - 1 <= MOST_AXES:
            return np.arange(len(self.z) - 1)
        masses, z, terms = self.masses(), self.z[1:], self.design[:-1]
        (fit,) = solve(grams_of(self.design, masses, self.z[:1]), self.ridge)
        pull = masses * (self.design[-1] - fit.coefficients @ terms)
        sides = np.sign(np.round(z - (z @ masses / masses.sum())[:, None], 9))
        scores = (((sides * pull) @ terms.T @ fit.root) ** 2).sum(axis=1)
        return np.sort(np.argsort(-np.round(scores / (scores.max() + 1e-300), 8), kind="stable")[:MOST_AXES])


class Splitter(Protocol):
    shape_parameters: int

    def split(self, leaf: int, leaves: "Leaves") -> Array | None:
        """Splits a leaf if it can. Returns the basis functions of what keeps its number and of the new last leaf."""
        ...

    def partition(self) -> Partition: ...


class Leaves:
    """The search's rows with each leaf's basis function on them. Validities are those divided by their sum."""

    def __init__(self, block: Block, schedule: Indices, terms: Terms) -> None:
        design, self.weights = design_of(block.features, block.y, terms), block.weights
        self._table = np.vstack([design, np.ones(len(block.y)), block.features[schedule]])
        self.design, self.z = self._table[: len(design)], self._table[len(design) :]
        self.total_weight = float(self.weights.sum())
        self._pair = np.empty((3, len(design), len(design)))
        # For each leaf, its basis function, and that times its local model.
        self._parts = np.empty((16, 2, len(block.y)))
        self._given = np.vstack([self.weights, np.zeros((3, len(block.y)))])
        self.fits: list[Fit] = []
        self.ridge = 0.0
        self.replace([0], self.z[:1])

    def basis(self, leaf: int) -> Array:
        return self._parts[leaf, 0]

    def replace(self, leaves: list[int], bases: Array) -> None:
        """Gives old or new leaves these basis functions, and fits their local models."""
        count = max(len(self.fits), max(leaves) + 1)
        while count > len(self._parts):
            self._parts = np.concatenate([self._parts, np.empty_like(self._parts)])
        self._parts[leaves, 0] = 0.0
        self._parts[leaves, 1] = 0.0
        others = self._summed(np.ones(count))
        self._total = others[0] + bases.sum(axis=0)
        grams = grams_of(self.design, self.weights, bases / self._total)
        if count == 1:
            self.ridge = ridge_for_few_rows(grams[0, 0])
        for leaf, basis, fit in zip(leaves, bases, solve(grams, self.ridge), strict=True):
            self.fits[leaf : leaf + 1] = [fit]
            self._parts[leaf, 0] = basis
            others[1] += np.multiply(basis, fit.coefficients @ self.design[:-1], out=self._parts[leaf, 1])
        self._errors = self.weights * (self.design[-1] - others[1] / self._total) ** 2
        self.squared_error = float(self._errors.sum())

    def local_errors(self) -> Array:
        return self._parts[: len(self.fits), 0] @ (self._errors / self._total)

    def region(self, leaf: int) -> Region:
        others = np.ones(len(self.fits))
        others[leaf] = 0.0
        self._given[at.BASIS], self._given[at.OTHERS :] = self.basis(leaf), self._summed(others)
        near = (self.basis(leaf) > NEGLIGIBLE * self._total).nonzero()[0]
        table, rows = self._table.take(near, axis=1, mode="clip"), np.empty((at.REGION_ROWS, len(near)))
        self._given.take(near, axis=1, out=rows[: at.CHILDREN], mode="clip")
        return Region(table[: len(self.design)], table[len(self.design) :], rows, self.ridge, self._pair)

    def _summed(self, shares: Array) -> Array:
        # Summing afresh, unlike subtracting a leaf from the total, stays exact where that leaf dwarfs the others.
        return (shares @ self._parts[: len(shares)].reshape(len(shares), -1)).reshape(2, -1)


def split_worst(leaves: Leaves, splitter: Splitter) -> Iterator[Proposal]:
    """Proposes the leaves as they are, then splits the one with the largest error that can be split, and so on."""
    closed: list[int] = []
    while True:
        fits = tuple(leaves.fits)
        yield Proposal(splitter.partition(), fits, leaves.squared_error, leaves.ridge, splitter.shape_parameters)
        leaves.ridge = RIDGE * leaves.squared_error / leaves.total_weight
        ranks, children = -leaves.local_errors(), None
        while children is None:
            if len(closed) == len(fits) or len(leaves.z) == 1:
                return
            if closed:
                ranks[closed] = np.inf
            leaf = first_lowest(ranks)
            children = splitter.split(leaf, leaves)
            if children is None:
                closed.append(leaf)
        leaves.replace([leaf, len(fits)], children)


def checked_smoothness(smoothness: float) -> float:
    low, high = SMOOTHNESS
    if not low <= smoothness <= high:
        raise DataError(f"smoothness={smoothness!r} must lie between {low} and {high:g}.")
    return float(smoothness)
