"""What every method is given: one target, scaled so that units, offsets and signs no longer matter."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from lmnet.estimation.rows import Rows
from lmnet.network import InputMap, Member, Network, Warp
from lmnet.network.arrays import Array, Indices
from lmnet.network.terms import Terms, local_terms

# A column whose range is below this share of its size differs only by rounding.
_CONSTANT = 1e-14


@dataclass(frozen=True, eq=False)
class Task:
    """Features span [−1, 1], or are 0 and 1 for a category's level. The target has mean 0 and variance 1."""

    rows: Rows
    input_map: InputMap
    offset: float
    scale: float
    schedule: Indices  # Features, not columns: a constant column has none and a category has several.
    regressors: Indices
    two_level: frozenset[int]
    validation: Rows | None = None
    max_models: int | None = None
    deadline: float = math.inf  # On time.monotonic.
    progress: Callable[[int], None] | None = None  # Told the number of local models after each stage.

    def terms(self, local: str) -> Terms:
        return local_terms(local, self.regressors, self.two_level)

    def bounds(self) -> Array:
        """A row of the scheduling variables' lowest values in training, and one of their highest."""
        levels = {warp.feature for warp in self.input_map.warps}
        return np.array([[0.0 if j in levels else -1.0 for j in self.schedule], [1.0] * len(self.schedule)])

    def network(self, *members: Member) -> Network:
        """The members as a network in the user's units."""
        return Network(members, np.array([self.offset]), np.array([self.scale]))

    def validated_on(self, X: Array, y: Array, weights: Array | None = None) -> "Task":
        weights = np.ones(len(y)) if weights is None else weights
        scaled = (y - self.offset) / self.scale
        return replace(self, validation=Rows.of(self.input_map, X, scaled, weights, self.rows.threads))


def make_task(
    X: Array,
    y: Array,
    weights: Array | None = None,
    *,
    categories: Mapping[int, int] | None = None,
    schedule: Sequence[int] | None = None,
    regressors: Sequence[int] | None = None,
    threads: int = 1,
) -> Task:
    """X and y are finite and the weights positive. `categories` gives the number of levels of each coded column."""
    weights = np.ones(len(y)) if weights is None else weights
    offset, scale = _standardising(y, weights)
    y = (y - offset) / scale if scale else np.zeros(len(y))
    everything = range(X.shape[1])
    schedule, regressors = (everything if part is None else part for part in (schedule, regressors))
    input_map = _scaling(X, y, weights, categories or {}, {*schedule, *regressors})
    rows = Rows.of(input_map, X, y, weights, threads)
    (between,) = rows.sum(lambda block: (((np.abs(block.features) < 1 - 1e-9) & (block.features != 0)).sum(axis=1),))
    (middle,) = rows.sum(lambda block: ((block.features == 0).sum(axis=1),))
    two_level = {*np.flatnonzero(between + middle == 0).tolist(), *(warp.feature for warp in input_map.warps)}
    scheduled, regressed = (np.flatnonzero(np.isin(input_map.sources, part)) for part in (schedule, regressors))
    return Task(rows, input_map, offset, scale or 1.0, scheduled, regressed, frozenset(two_level))


def _standardising(y: Array, weights: Array) -> tuple[float, float]:
    """The mean and the standard deviation, which is zero for a constant."""
    low, high = y.min(), y.max()
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    if half <= _CONSTANT * abs(middle):
        return float(middle), 0.0
    unit = (y - middle) / half  # Squares of the raw values could overflow.
    mean = np.average(unit, weights=weights)
    return float(middle + half * mean), float(half * np.sqrt(np.average((unit - mean) ** 2, weights=weights)))


def _scaling(X: Array, y: Array, weights: Array, categories: Mapping[int, int], used: set[int]) -> InputMap:
    low, high = X.min(axis=0), X.max(axis=0)
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    features: list[tuple[int, float, float]] = []
    warps = []
    for column in sorted(used):
        if half[column] <= _CONSTANT * abs(middle[column]):
            continue
        if column in categories:
            codes = np.unique(X[:, column]).astype(int)
            for code in codes[1:] if len(codes) == 2 else codes:
                warps.append(Warp.indicator(len(features), code))
                features.append((column, 0.0, 1.0))
        else:
            sign = _orientation((X[:, column] - middle[column]) / half[column], y, weights)
            features.append((column, middle[column], sign / half[column]))
    sources, offset, scale = np.array(features).reshape(-1, 3).T
    return InputMap(X.shape[1], sources.astype(np.int64), offset, scale, tuple(warps))


def _orientation(feature: Array, y: Array, weights: Array) -> float:
    """A sign that flips with the input's, so that every method sees the same numbers either way."""
    for tendency in (weights @ feature, weights @ (feature * y * y), weights @ (feature * y)):
        if abs(tendency) > 1e-7 * weights.sum():
            return -math.copysign(1, tendency)
    return -math.copysign(1, feature[np.argmax(np.abs(feature) > 1e-7)])
