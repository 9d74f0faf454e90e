"""Growth by splitting the worst leaf in two, which LOLIMOT, HILOMOT and LHM share."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from lmnet.estimation.criteria import ERROR_FLOOR, first_lowest
from lmnet.estimation.local import Fit, design_of, grams_of, ridge_for_few_rows, solve
from lmnet.network import Growth, Partition
from lmnet.network.arrays import Array, Indices
from lmnet.structure import leaf_kernels as kernels
from lmnet.structure import split_kernels as at
from lmnet.structure.active import draw
from lmnet.structure.learning import RIDGE, Estimate, Learner
from lmnet.structure.stages import grow_from, require_fittable

# Splits are compared on the rows where the leaf's validity is above this, and on a sample if those are many.
NEGLIGIBLE = 1e-2
REGION_ROWS, REGION_ROWS_PER_TERM = 4096, 30
MOST_AXES = 12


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

    @property
    def slack(self) -> float:
        """Losses that differ by less are equal."""
        return ERROR_FLOOR * self.design.shape[1]

    def best(self, losses: Array) -> int | None:
        """The position of the best split, if any is possible."""
        if not len(losses):
            return None
        index = first_lowest(losses, self.slack)
        return index if losses[index] < np.inf else None

    def promising_axes(self) -> Indices:
        """All axes or, of many, those whose two sides differ most in what the leaf's errors ask of its model."""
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

    def partition(self) -> Partition: ...

    def needs(self, leaves: Leaves) -> Array:
        """How much each leaf needs a split."""
        ...

    def split(self, leaf: int, region: Region, leaves: Leaves) -> Array | None:
        """Splits a leaf if it can. Returns the basis functions of what keeps its number and of the new last leaf."""
        ...


class Leaves:
    """The search's rows with each leaf's basis function on them. Validities are those divided by their sum."""

    def __init__(self, learner: Learner, start: Partition) -> None:
        features, y, self.weights = learner.block
        design = design_of(features, y, learner.search_terms)
        self._table = np.vstack([design, np.ones(len(y)), features[start.schedule]])
        self.design, self.z = self._table[: len(design)], self._table[len(design) :]
        self.total_weight = float(self.weights.sum())
        self._pair = np.empty((2, len(design), len(design)))
        self._region_rows = max(REGION_ROWS, REGION_ROWS_PER_TERM * len(design))
        self._random = np.random.default_rng(learner.options.seed)
        self._parts = np.empty((start.n_regimes + 63, 2, len(y)))
        self._given = np.vstack([self.weights, np.zeros((3, len(y)))])
        self._state = np.empty((kernels.STATE_ROWS, len(y)))
        self._thin = learner.sampled
        self._own: dict[int, tuple[Array, Array]] = {}
        if learner.own:
            coefficients = learner.member(learner.settle(start, learner.rows)).coefficients[:, 0]
            whole = design_of(features, y, learner.terms)
            self._own = {leaf: (whole, coefficients[leaf].copy()) for leaf in learner.own}
        self.fits: list[Fit] = []
        self.ridge = RIDGE
        self.replace(list(range(start.n_regimes)), learner.validity(start) if start.n_regimes > 1 else self.z[:1])

    @property
    def bases(self) -> Array:
        return self._parts[: len(self.fits), 0]

    def replace(self, leaves: list[int], bases: Array) -> None:
        """Puts these leaves in the place of the one whose region was taken last, and fits their local models."""
        count = max(len(self.fits), leaves[-1] + 1)
        if count > len(self._parts):
            self._parts = np.concatenate([self._parts, np.empty_like(self._parts)])
        validity = np.empty(bases.shape)
        kernels.normalise(self._given, bases, self._state, validity)
        grams = grams_of(self.design, self.weights, validity, self._thin)
        if count == 1:
            self.ridge = ridge_for_few_rows(grams[0, 0])
        for leaf, basis, fit in zip(leaves, bases, solve(grams, self.ridge), strict=True):
            self.fits[leaf : leaf + 1] = [fit]
            design, coefficients = self._own.get(leaf, (self.design, fit.coefficients))
            kernels.add_leaf(design, coefficients, basis, self._parts[leaf], self._state)
        self.squared_error: float = kernels.squared_error(self.design[-1], self._given, self._state)
        self.ridge = RIDGE * self.squared_error / self.total_weight

    def local_errors(self) -> Array:
        errors = np.empty(len(self.fits))
        kernels.local_errors(self._parts, self._state, errors)
        return errors

    def region(self, leaf: int) -> Region:
        others, basis = np.ones(len(self.fits)), self._parts[leaf, 0]
        others[leaf] = 0.0
        self._given[at.BASIS] = basis
        # Summing afresh, unlike subtracting a leaf from the total, stays exact where that leaf dwarfs the others.
        np.dot(others, self._parts[: len(others)].reshape(len(others), -1), out=self._given[at.OTHERS :].reshape(-1))
        near = (basis > NEGLIGIBLE * self._state[kernels.TOTAL]).nonzero()[0]
        if len(near) > self._region_rows:
            near = near[draw(np.ones(len(near)), self._region_rows, self._random)]
        table, rows = self._table.take(near, axis=1, mode="clip"), np.empty((at.REGION_ROWS, len(near)))
        self._given.take(near, axis=1, out=rows[: at.CHILDREN], mode="clip")
        return Region(table[: len(self.design)], table[len(self.design) :], rows, self.ridge, self._pair)


def grow_leaves(splitter: Splitter, learner: Learner, *, patience: int, least_gain: float = 0.0) -> Growth:
    start = splitter.partition()
    require_fittable(start.n_regimes, learner)
    proposals = _split_worst(Leaves(learner, start), splitter, list(learner.own))
    final = learner.plain and start.n_regimes == 1
    return grow_from(proposals, learner, final=final, patience=patience, least_gain=least_gain, independent=True)


def _split_worst(leaves: Leaves, splitter: Splitter, closed: list[int]) -> Iterator[Estimate]:
    """Proposes the leaves as they are, then splits the neediest that can be split, and so on."""
    while True:
        count = len(leaves.fits)
        yield Estimate(splitter.partition(), tuple(leaves.fits), leaves.squared_error, splitter.shape_parameters)
        ranks, children = -splitter.needs(leaves), None
        while children is None:
            if len(closed) == count or len(leaves.z) == 1:
                return
            if closed:
                ranks[closed] = np.inf
            leaf = first_lowest(ranks, 0.0)
            region = leaves.region(leaf)
            children = splitter.split(leaf, region, leaves) if region.design.size else None
            if children is None:
                closed.append(leaf)
        leaves.replace([leaf, count], children)
