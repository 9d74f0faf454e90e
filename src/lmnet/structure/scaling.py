"""The scaling that frees a task from units, offsets and signs. It is found in three passes over blocks of rows."""

import math
from collections.abc import Mapping

import numpy as np

from lmnet.estimation.rows import Block, Rows, Sums
from lmnet.network import InputMap, Warp
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import kernel

# A column whose range is below this share of its size differs only by rounding.
_CONSTANT = 1e-14


class Survey:
    """Columns are first mapped to [−1, 1], since squares of the raw values could overflow."""

    def __init__(self, rows: Rows, output: int, categories: Mapping[int, int]) -> None:
        (low, high), self._categories = ranges(rows), categories
        middle, half = low / 2 + high / 2, high / 2 - low / 2
        varies = half > _CONSTANT * np.abs(middle)
        unit = np.array([middle, np.where(varies, half, np.inf)])
        weight, first, n_inputs = rows.sum(_first_moment, output, unit)
        self.n_inputs = n_inputs[0]
        self._unit, self._varies, target = unit[:, : self.n_inputs], varies, unit[:, self.n_inputs + output]
        mean = first / weight
        squares, tendencies, leading, between, *self._levels = rows.sum(_moments, output, unit, mean, categories)
        deviation = math.sqrt(squares / weight)
        self.mean = float(target[0] + half[self.n_inputs + output] * mean)
        self.deviation = float(half[self.n_inputs + output] * deviation)
        self.two_level = (between == 0) | np.isin(np.arange(self.n_inputs), list(categories))
        # Each of these flips with the input's sign, so every method sees the same numbers either way.
        clues = np.vstack([tendencies / (weight * (deviation or 1.0) ** np.array([[0], [2], [1]])), *leading])
        self._signs = -np.sign(clues[np.argmax(np.abs(clues) > 1e-7, axis=0), np.arange(self.n_inputs)])

    def input_map(self, columns: set[int]) -> InputMap:
        features: list[tuple[int, float, float]] = []
        warps, counts = [], dict(zip(self._categories, self._levels, strict=True))
        for column in sorted(column for column in columns if self._varies[column]):
            if column in counts:
                codes = np.flatnonzero(counts[column])
                for code in codes[1:] if len(codes) == 2 else codes:
                    warps.append(Warp.indicator(len(features), code))
                    features.append((column, 0.0, 1.0))
            else:
                middle, half = self._unit[:, column]
                features.append((column, middle, self._signs[column] / half))
        sources, offset, scale = np.array(features).reshape(-1, 3).T
        return InputMap(self.n_inputs, sources.astype(np.int64), offset, scale, tuple(warps))


def ranges(rows: Rows) -> tuple[Array, Array]:
    """The lowest and the highest values of unscaled rows: the inputs, then the outputs. NaN is lowest."""
    bounds = np.array(rows.sum(_extremes)[0])
    return bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0)


def _extremes(block: Block) -> Sums:
    bounds = np.empty((2, len(block.features) + len(block.y)))
    _bound(_by_rows(block.features), _by_rows(block.y), bounds)
    return ([bounds],)


def _by_rows(columns: Array) -> Array:
    return np.require(columns.T, float, ["C", "W"])


@kernel
def _bound(X: Array, Y: Array, bounds: Array) -> None:
    for j in range(bounds.shape[1]):
        bounds[0, j], bounds[1, j] = np.inf, -np.inf
    for table, first in (X, np.int64(0)), (Y, X.shape[1]):
        low, high = bounds[0, first:], bounds[1, first:]
        for r in range(len(table)):
            for j in range(table.shape[1]):
                value = table[r, j]
                low[j] = value if value < low[j] or value != value else low[j]
                high[j] = value if value > high[j] else high[j]


def _target(block: Block, output: int, unit: Array) -> Array:
    middle, half = unit[:, len(block.features) + output]
    return (block.y[output] - middle) / half


def _first_moment(block: Block, output: int, unit: Array) -> Sums:
    weights = np.ascontiguousarray(block.weights)
    return weights.sum(), weights @ _target(block, output, unit), [len(block.features)]


def _moments(block: Block, output: int, unit: Array, mean: float, categories: Mapping[int, int]) -> Sums:
    y, sums = _target(block, output, unit) - mean, np.zeros((5, len(block.features)))
    _add_moments(_by_rows(block.features), y, np.array(block.weights, float), unit, sums)
    levels = (np.bincount(block.features[j].astype(int), minlength=count) for j, count in categories.items())
    return block.weights @ (y * y), sums[:3], [sums[3]], sums[4], *levels


@kernel
def _add_moments(table: Array, y: Array, weights: Array, unit: Array, sums: Array) -> None:
    """For each column in [−1, 1]: its sums with 1, y² and y, its first value off the middle, and the count inside."""
    for r in range(len(table) - 1, -1, -1):
        weight, target = weights[r], y[r]
        for j in range(table.shape[1]):
            x = (table[r, j] - unit[0, j]) / unit[1, j]
            sums[0, j] += weight * x
            sums[1, j] += weight * target * target * x
            sums[2, j] += weight * target * x
            sums[3, j] = x if abs(x) > 1e-7 else sums[3, j]
            sums[4, j] += abs(x) < 1 - 1e-9
