"""Which rows to discount. A faulty measurement errs alone, whereas a missing feature spans its neighbours."""

import math

import numpy as np

from lmnet.network.arrays import Array, Indices

_NEIGHBOURS, _RANK = 10, 3
# In standard deviations of the errors, overall and among the neighbours.
_LIMIT = 5.0
_MOST_SHARE = 0.1
# Where faults are common, a large error that its neighbours half excuse counts for less. Or else a split would absorb
# it, and it would never stand out again.
_LEAST_FAULTS, _FAULTY_SHARE, _DOUBTED = 3, 0.005, 1.5
_GROSS = 0.2
_SUBTLE_LIMIT = 8.0
# What a discounted row costs in log evidence: one row in fifty, anywhere within five deviations of the target.
COST = math.log(50 * 10 / math.sqrt(2 * math.pi))


class Outliers:
    def __init__(self, features: Array, y: Array) -> None:
        self._points, self._y = features.T.astype(np.float32), y
        self._neighbours = np.full((len(y), min(_NEIGHBOURS, len(y))), -1)
        low, high = np.quantile(y, [0.1, 0.9])
        self._gross = _GROSS * (high - low) / 2.56
        self.rows, self.trust = np.zeros(0, np.int64), np.ones(len(y))

    def review(self, residuals: Array, roots: Array, freedom: float) -> None:
        """Judges every row anew, with the roots of its weight. `trust` is then a factor on that weight.

        `freedom` is the share of its error that the fit leaves to a row that counts.
        """
        sizes = np.abs(residuals) * roots / freedom
        sizes[self.rows] *= freedom
        most = int(_MOST_SHARE * len(sizes))
        if len(sizes) < 3 * _NEIGHBOURS:
            return
        typical, highest = np.partition(sizes, (2 * len(sizes) // 3, -most - 1))[[2 * len(sizes) // 3, -most - 1]]
        gross = np.abs(residuals) > self._gross
        limits = np.where(gross, _LIMIT, _SUBTLE_LIMIT)
        suspects = np.flatnonzero(sizes > np.maximum(limits * typical, max(highest, 1e-8)))
        before, self.rows, self.trust = self.rows, np.zeros(0, np.int64), np.ones(len(sizes))
        if len(suspects):
            neighbours = np.stack([self._neighbours_of(suspects), _nearest(self._y - residuals, suspects)])
            others = np.array([sizes, sizes])
            # Faulty rows have like predictions by chance, and must not then vouch for each other.
            others[1, before] = 0
            for _ in range(2):
                others[:, self.rows] = 0
                around = np.sort(others[np.arange(2)[:, None, None], neighbours])[:, :, -_RANK].max(axis=0)
                self.rows = suspects[sizes[suspects] > limits[suspects] * around]
            if gross[self.rows].sum() >= max(_LEAST_FAULTS, _FAULTY_SHARE * len(sizes)):
                self.trust[suspects] = np.where(
                    gross[suspects], (_DOUBTED * around / sizes[suspects]).clip(0, 1) ** 2, 1
                )
            self.trust[self.rows] = 0

    def _neighbours_of(self, rows: Indices) -> Indices:
        points, new = self._points, rows[self._neighbours[rows, 0] < 0]
        lengths = np.einsum("ij,ij->i", points, points) / 2
        for first in range(0, len(new), 128):
            part = new[first : first + 128]
            distances = lengths - points[part] @ points.T
            distances[np.arange(len(part)), part] = np.inf
            self._neighbours[part] = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
        return self._neighbours[rows]


def _nearest(predictions: Array, rows: Indices) -> Indices:
    """For each row, those with about the same prediction, since noise often grows with the output."""
    order = np.argsort(predictions, kind="stable")
    first = (np.searchsorted(predictions[order], predictions[rows]) - _NEIGHBOURS // 2).clip(
        0, len(order) - _NEIGHBOURS
    )
    return order[first[:, None] + np.arange(_NEIGHBOURS)]
