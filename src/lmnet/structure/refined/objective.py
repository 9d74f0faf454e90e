"""A tree's squared error on a block of rows, as a problem for Levenberg-Marquardt."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.estimation.levenberg import Linearised
from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined import kernels
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.tree import Tree

_TILE = 256


class Plan(NamedTuple):
    form: Indices
    row: Indices
    centre: Array
    splits: Indices
    shares: Array
    factors: Indices  # For each row of the table, the rows of the warped features that it multiplies.
    warped: Any


class Tiles(NamedTuple):
    table: Array  # (tiles, rows of the table, width): ones, warped features, features, products and curves.
    y: Array
    roots: Array  # Of the weights. They are zero in the padding.
    residuals: Array


class Work(NamedTuple):
    forms: Array
    validity: Array
    below: Array


class Sheet:
    """A block's standardised features, and those functions of them that have been asked for."""

    def __init__(self, block: Block, space: Space) -> None:
        self.block, self.space = block, space
        self.features = space.standardised(block.features)
        self._curves: dict[int, Array] = {}

    def curve(self, feature: int, function: int) -> Array:
        if len(self._curves.get(feature, ())) <= function:
            curves = self.space.curves(feature)
            self._curves[feature] = curves.at(self.features[feature], np.arange(min(curves.count, 2 * function + 7)))
        return self._curves[feature][function]


class Objective:
    """JᵀJ is cheapest if `order` puts the rows of a leaf together: a tile then meets few splits.

    Derivatives are left out of a tile where their squares add up to less than `negligible`.
    """

    def __init__(self, tree: Tree, sheet: Sheet, weights: Array, order: Indices | None = None) -> None:
        table, count, rows = tree.parameters, tree.n_features, len(weights)
        first, second, curve = table["first"], table["second"], table["curve"]
        derived = (second > 0) | (curve >= 0)
        codes = ((curve + 1) * (count + 1) + second) * (count + 1) + first
        _, example, position = np.unique(codes[derived], return_index=True, return_inverse=True)
        row, extra = first.copy(), table[derived][example]
        row[derived] = 1 + 2 * count + position
        factors = np.zeros((1 + 2 * count + len(extra), 2), np.int64)
        factors[1 : count + 1, 0] = np.arange(1, count + 1)
        factors[2 * count + 1 :] = np.column_stack([extra["first"], extra["second"]]) * (extra["curve"] < 0)[:, None]
        warped = np.bincount(table["form"], minlength=count + 1)[:count] > 0
        self.plan = Plan(table["form"].copy(), row, table["centre"].copy(), tree.splits, tree.shares, factors, warped)

        tiles = -(-rows // _TILE)
        width = 8 * -(-rows // (8 * tiles))
        self.order = np.arange(rows) if order is None else order
        picks = np.resize(self.order, (tiles, width))
        roots = np.sqrt(weights)[picks]
        roots.reshape(-1)[rows:] = 0
        laid = np.ones((tiles, len(factors), width))
        laid[:, count + 1 : 2 * count + 1] = sheet.features[:, picks].transpose(1, 0, 2)
        for index in np.flatnonzero(extra["curve"] >= 0).tolist():
            laid[:, 2 * count + 1 + index] = sheet.curve(extra["first"][index] - 1, extra["curve"][index])[picks]
        self.tiles = Tiles(laid, sheet.block.y[picks], roots, np.empty_like(roots))
        self.work = Work(np.empty((tree.n_forms, width)), *np.empty((2, tree.n_leaves, width)))
        self.negligible = np.zeros(len(table))
        self._sloped: tuple[Array | None, tuple[Array, float]] = None, (np.zeros(0), 0.0)
        self._linearised: tuple[Array | None, Any] = None, None

    def slope(self, values: Array) -> tuple[Array, float]:
        if self._sloped[0] is not values:
            gradient = np.zeros(len(values))
            loss = kernels.sweep(self.plan, values, self.tiles, 0, len(self.tiles.y), self.work, gradient)
            self._sloped = values, (gradient, loss)
        return self._sloped[1]

    def loss(self, parameters: Array) -> float:
        return self.slope(parameters)[1]

    def linearise(self, parameters: Array) -> Linearised:
        if self._linearised[0] is parameters:
            return self._linearised[1]
        count, tiles = len(parameters), self.tiles
        curvature, gradient, loss = np.zeros((count, count)), np.zeros(count), 0.0
        columns, kept = np.empty((count, tiles.y.shape[1])), np.empty(count, np.int64)
        negligible, products = self.negligible / len(tiles.y), np.empty(count * count)
        for tile, (table, roots) in enumerate(zip(tiles.table, tiles.roots, strict=True)):
            loss += kernels.sweep(self.plan, parameters, tiles, tile, tile + 1, self.work, gradient)
            used = kernels.jacobian(self.plan, table, roots, self.work.forms, negligible, columns, kept)
            part = np.matmul(columns[:used], columns[:used].T, out=products[: used * used].reshape(used, used))
            kernels.scatter(part, kept, curvature)
        self._sloped, self._linearised = (parameters, (gradient, loss)), (parameters, Linearised(curvature, gradient, loss))
        return self._linearised[1]

    def state(self, values: Array) -> tuple[Array, Array]:
        """The residuals, and a row of ones above the warped features, in the block's own order."""
        self.slope(values)
        rows, count = len(self.order), len(self.plan.warped)
        position = np.empty(rows, np.int64)
        position[self.order] = np.arange(rows)
        features = self.tiles.table[:, : count + 1].transpose(1, 0, 2).reshape(count + 1, -1)
        return self.tiles.residuals.reshape(-1)[position], features.take(position, axis=1)
