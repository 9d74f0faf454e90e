"""Finding the `Domain` of a set of rows.

In many dimensions every row is far from every other, and a hole in two of the inputs goes unseen. So besides the view
of all inputs there are views of one, two or three inputs, wherever those show empty space.
"""

import math
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from lmnet.analysis.domain import nearest
from lmnet.network.arrays import Array, Indices
from lmnet.network.statistics import Domain, View

MOST_ROWS = 4096
# By the number of inputs in a view. With more than three, further balls would show no more detail.
_BALLS, _MOST_BALLS = {1: 32, 2: 160, 3: 320}, 128
_MOST_AXES = 16
_MOST_SLABS = 32
_MOST_SMALL_VIEWS = 5
_MOST_PAIRED_INPUTS, _MOST_TRIPLE_INPUTS = 64, 12
_MOST_CORNERS, _MOST_CORNER_INPUTS = 4, 20
# The shares of ordinary rows that the ranges, the slabs and the views may each leave outside.
_MISSED_BY_RANGES, _MISSED_BY_SLABS, _MISSED_BY_VIEWS = 0.003, 0.003, 0.012


def sample_rows(count: int, most: int = MOST_ROWS) -> Indices:
    """At random, since rows at even steps could all hold the same value of an input that runs through a grid."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def domain_of(X: Array, low: Array | None = None, high: Array | None = None) -> Domain:
    """`low` and `high` are the inputs' ranges, if X is only a sample of the data."""
    low, high = X.min(axis=0) if low is None else low, X.max(axis=0) if high is None else high
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    varies = half > 1e-14 * np.abs(middle)
    half = np.where(varies, half, np.where(middle == 0, 1e-6, 0.01 * np.abs(middle)))
    u = (X[sample_rows(len(X))] - middle) / half
    below, above = 0.005 + _margins(u, _MISSED_BY_RANGES)
    shift, stretch = (above - below) / 2, 1 + (above + below) / 2
    u = (u - shift) / stretch
    columns = np.flatnonzero(varies & (u.std(axis=0) > 1e-9))
    if not len(columns):
        return Domain(middle + half * shift, half * stretch, np.zeros((0, X.shape[1] + 1)), ())
    pick = np.eye(X.shape[1])[columns]
    slabs = np.vstack([_slabs(u[:, columns]), _cut_corners(u[:, columns])])
    spread = np.column_stack([_between_levels(column, seed) for seed, column in enumerate(u[:, columns].T)])
    small = _with_empty_space(spread)
    subsets = [list(range(len(columns))), *small, *_hollow_triple(spread, small)]
    views = [_view(spread[:, subset], pick[subset], _MISSED_BY_VIEWS / len(subsets)) for subset in subsets]
    return Domain(middle + half * shift, half * stretch, np.hstack([slabs[:, :1], slabs[:, 1:] @ pick]), tuple(views))


def _margins(values: Array, missed: float) -> Array:
    """How far below and above each column's extremes new rows may fall, if its tails are exponential."""
    rows, ordered = len(values), np.sort(values, axis=0)
    count = min(5, rows - 1)
    if not count:
        return np.zeros((2, values.shape[1]))
    ranks = np.arange(1, count + 1)
    tails = [ranks @ np.abs(np.diff(end[: count + 1], axis=0)) / count for end in (ordered, ordered[::-1])]
    margins = np.array(tails) * math.log(max(1.0, 2 * values.shape[1] / (rows * missed)))
    return np.minimum(margins, (ordered[-1] - ordered[0]) * min(0.25, 1 / math.sqrt(rows)))


def _principal_axes(u: Array) -> tuple[Array, Array]:
    """The variances of the standardised columns' principal components, rising, and a row of weights for each."""
    sizes = u.std(axis=0)
    standard = (u - u.mean(axis=0)) / sizes
    variances, axes = np.linalg.eigh(standard.T @ standard / len(u))
    return variances, axes.T / sizes


def _slabs(u: Array) -> Array:
    rows, inputs = u.shape
    variances, axes = _principal_axes(u)
    # Few rows look correlated by chance, down to this variance.
    chance = max(1 - math.sqrt(inputs / rows), 0) ** 2
    axes = axes[variances < 0.5 * chance][:_MOST_SLABS]
    if not len(axes) or chance == 0:
        return np.zeros((0, inputs + 1))
    across = u @ axes.T
    below, above = _margins(across, _MISSED_BY_SLABS)
    low, high = across.min(axis=0) - below, across.max(axis=0) + above
    half = np.maximum((high - low) / 2 * 1.02 / math.sqrt(chance), 1e-3)
    return np.column_stack([-(low + high) / 2, axes]) / half[:, None]


def _cut_corners(u: Array) -> Array:
    """Slabs that cut off the empty corners of pairs of inputs, such as high load at low speed."""
    rows, inputs = u.shape[0], min(u.shape[1], _MOST_CORNER_INPUTS)
    first, second = np.triu_indices(inputs, 1)
    if not len(first):
        return np.zeros((0, u.shape[1] + 1))
    unit = np.eye(u.shape[1]) / np.maximum(np.ptp(u, axis=0), 1e-9)
    angles = np.radians(np.add.outer([0, 90, 180, 270], [25, 45, 65]))[:, :, None, None]
    axes = (np.cos(angles) * unit[first] + np.sin(angles) * unit[second]).swapaxes(0, 1).reshape(3, -1, u.shape[1])
    # If the inputs were independent, so many rows would lie beyond the last one.
    shuffled = np.take_along_axis(u, np.random.default_rng(0).integers(rows, size=(1024, u.shape[1])), axis=0)
    expected = rows * np.array([(shuffled @ one.T > (u @ one.T).max(axis=0) + 1e-9).mean(axis=0) for one in axes])
    corners = np.argsort(-expected.max(axis=0), kind="stable")[:_MOST_CORNERS]
    corners = corners[expected.max(axis=0)[corners] > max(math.log(expected.size) + 5, 0.015 * rows)]
    axes = axes[expected.argmax(axis=0)[corners], corners]
    across = u @ axes.T
    low, high = -np.abs(axes).sum(axis=1), across.max(axis=0) + _margins(across, _MISSED_BY_SLABS)[1]
    return np.column_stack([-(low + high) / 2, axes]) / (1.01 * (high - low) / 2)[:, None]


def _between_levels(column: Array, seed: int) -> Array:
    """A column that was set to a few levels, with its rows spread out: the space between levels is no hole."""
    order = np.argsort(column, kind="stable")
    ordered = column[order]
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf) > 0.02)
    counts = np.diff(starts, append=len(column))
    width = (ordered[starts + counts - 1] - ordered[starts]).sum() / (ordered[-1] - ordered[0])
    if len(starts) < 2 or width > (0.3 if len(starts) > 2 else 0.05) or np.median(counts) < 2:
        return column
    levels = ordered[starts + counts // 2]
    edges = np.concatenate([[1.5 * levels[0] - levels[1] / 2], (levels[1:] + levels[:-1]) / 2])
    widths = np.diff(edges, append=1.5 * levels[-1] - levels[-2] / 2)
    level, spread = np.repeat(np.arange(len(starts)), counts), np.empty(len(column))
    spread[order] = edges[level]
    spread[order] += widths[level] * np.random.default_rng(seed).random(len(column))
    return spread


def _with_empty_space(u: Array) -> list[list[int]]:
    """The inputs with a gap, and the pairs that leave a part of their plane empty."""
    rows, inputs = u.shape
    if inputs == 1 or rows < 40:
        return []
    middle = np.sort(u, axis=0)[rows // 20 : -(rows // 20)]
    gaps = np.diff(middle, axis=0).max(axis=0) / np.maximum(middle[-1] - middle[0], 1e-9)
    found = [[int(j)] for j in np.argsort(-gaps)[:2] if gaps[j] > max(0.08, 20 / rows)]
    if inputs == 2:
        return found
    u = u[:, :_MOST_PAIRED_INPUTS]
    inputs, bins = u.shape[1], int(np.clip(math.sqrt(rows / 8), 3, 12))
    marks = (_cells(u, bins)[:, :, None] == np.arange(bins)).reshape(rows, -1).astype(np.float32)
    expected = np.outer(marks.sum(axis=0), marks.sum(axis=0)) / rows
    missing = np.where((marks.T @ marks == 0) & (expected > 3), expected, 0)
    empty = np.triu(missing.reshape(inputs, bins, inputs, bins).sum(axis=(1, 3)), 1)
    while len(found) < _MOST_SMALL_VIEWS and empty.max() > max(14, 0.01 * rows):
        pair = [int(j) for j in np.unravel_index(empty.argmax(), empty.shape)]
        found.append(pair)
        empty[pair[0], pair[1]] = 0
        # Further pairs of the same inputs tend to show the same thing.
        empty[pair, :] *= 0.6
        empty[:, pair] *= 0.6
    return found


def _cells(u: Array, bins: int) -> Indices:
    low, high = np.quantile(u, [0.005, 0.995], axis=0)
    return np.clip((u - low) / np.maximum(high - low, 1e-9) * bins, 0, bins - 1).astype(np.int64)


def _hollow_triple(u: Array, found: list[list[int]]) -> list[list[int]]:
    """The three inputs that leave most of their cube empty, if no single input or pair explains that."""
    rows, inputs = u.shape[0], min(u.shape[1], _MOST_TRIPLE_INPUTS)
    bins = min(int((rows / 5) ** (1 / 3)), 7)
    if inputs <= 3 or bins < 4:
        return []
    cells = _cells(u[:, :inputs], bins).T

    def missing(triple: tuple[int, ...]) -> float:
        """The rows that independent inputs would have put into the empty cells, beyond what chance leaves out."""
        a, b, c = cells[list(triple)]
        counts = np.bincount((a * bins + b) * bins + c, minlength=bins**3)
        expected = np.einsum("i,j,k", *(np.bincount(one, minlength=bins) / rows for one in (a, b, c))).ravel() * rows
        return float(expected @ ((counts == 0) - np.exp(-expected)))

    triples = [one for one in combinations(range(inputs), 3) if not any({*subset} <= {*one} for subset in found)]
    best = max(triples, key=missing, default=None)
    return [list(best)] if best and missing(best) > 20 + 0.01 * rows else []


def _view(u: Array, pick: Array, missed: float) -> View:
    variances, axes = _principal_axes(u)
    whitening = (axes / np.sqrt(np.maximum(variances, 0.05))[:, None])[-_MOST_AXES:]
    points = u @ whitening.T
    # Repeated rows cover no more than one does, and would vouch for each other.
    cells = np.round(points * 100) @ np.random.default_rng(0).random(points.shape[1])
    points = points[np.sort(np.unique(cells, return_index=True)[1])]
    rows = len(points)
    centres, owner = _clusters(points, min(_BALLS.get(u.shape[1], _MOST_BALLS), max(rows // 3, min(rows, 16))))
    distances = cdist(centres, points)
    neighbours = min(rows - 1, max(4 if u.shape[1] <= 3 else 6, rows // len(centres)))
    radii = np.partition(distances, neighbours, axis=1)[:, neighbours]
    radii = np.clip(radii, *np.multiply([0.5, 2], max(np.median(radii[owner]), 0.02)))
    # Without a row, its own centre would lie further from it, or not exist.
    sizes = np.bincount(owner)[owner]
    own = distances[owner, np.arange(rows)] * sizes / np.maximum(sizes - 1, 1)
    distances[owner, np.arange(rows)] = np.where(sizes > 1, own, np.inf)
    scores = (distances / radii[:, None]).min(axis=0)
    # An isolated row says nothing of how far the others reach.
    reach = min(np.quantile(scores, 1 - missed), 1.5 * np.quantile(scores, 0.95))
    reach = max(float(reach) * (1.04 + 2 / rows), 1.0) if rows > 1 else 1.0
    return View(whitening @ pick, np.round(centres * 256) / 256, np.ceil(radii * reach * 256) / 256)


def _clusters(points: Array, count: int) -> tuple[Array, Indices]:
    """k-means, started from rows that are far apart, so that thinly covered parts get their share of centres."""
    columns = np.ascontiguousarray(points.T)
    chosen, squares = [], np.square(columns - columns.mean(axis=1, keepdims=True)).sum(axis=0)
    for _ in range(count):
        chosen.append(int(squares.argmax()))
        new = np.square(columns - columns[:, chosen[-1:]]).sum(axis=0)
        squares = np.minimum(squares, new) if len(chosen) > 1 else new
    centres = points[chosen]
    for _ in range(6):
        owner = np.unique(nearest(columns, centres, np.ones(len(centres)))[1], return_inverse=True)[1]
        centres = np.column_stack([np.bincount(owner, column) for column in columns]) / np.bincount(owner)[:, None]
    return centres, owner
