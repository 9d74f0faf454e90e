"""Smooth functions of one feature, from which warps and additive curves are made."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.interpolate import BSpline

from lmnet.estimation.factors import relative_axes
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import brief, kernel

_ROWS_PER_KNOT, _MOST_KNOTS = 32, 32
# Only this many of the smoothest functions carry their slope on beyond the data. The others level off.
_EXTRAPOLATING = 7


@dataclass(frozen=True, eq=False)
class Curves:
    """Cubic splines, orthonormal on the data, orthogonal to straight lines, and ordered from smooth to rough.

    Knots lie at quantiles and roughness is measured per knot interval, so the detail is where the rows are.
    """

    knots: Array
    coefficients: Array  # (B-splines, functions)
    columns: Indices  # (rows, 4): the B-splines that reach each row of the data, and their heights there.
    heights: Array

    @classmethod
    def of(cls, feature: Array, weights: Array) -> Curves:
        values, position = np.unique(feature, return_inverse=True)
        mass = np.bincount(position, weights) / weights.sum()
        count = min(max(4, min(len(feature) // 8, 32), len(feature) // _ROWS_PER_KNOT), _MOST_KNOTS)
        picks = np.searchsorted(np.cumsum(mass), np.arange(1, count) / count + 1e-9).clip(0, len(values) - 1)
        knots = values if len(values) <= count else values[np.unique([0, *picks, len(values) - 1])]
        knots = _one_per_level(knots[np.diff(knots, append=np.inf) > 1e-6 * (knots[-1] - knots[0])])
        if len(knots) < 3:
            return cls(knots, np.zeros((0, 0)), np.zeros((0, 4), np.int64), np.zeros((0, 4)))
        splines, identity = _spline(knots, np.eye(len(knots) + 2)), np.eye(len(knots) + 2)
        columns, heights = _basis(values, knots)
        pairs = (columns[:, None] * len(identity) + columns).ravel()
        gram = np.bincount(pairs, (heights[:, None] * (heights * mass)).ravel(), identity.size).reshape(identity.shape)
        # Coefficients at the Greville points make a straight line, which each function then has taken off.
        straight = np.vander(np.convolve(splines.t[1:-1], np.ones(3) / 3, "valid"), 2)
        off = straight @ np.linalg.solve(straight.T @ gram @ straight, straight.T @ gram)
        gram -= gram @ off
        widths, bend = np.diff(knots)[:, None], splines(knots, 2)
        rough = np.vstack([(bend[1:] + bend[:-1]) * widths**2, (bend[1:] - bend[:-1]) * widths**2 / np.sqrt(3)])
        # The first and last B-splines are left out, since straight lines make up for them.
        smoothness, vectors = relative_axes(gram[1:-1, 1:-1], (gram + rough.T @ rough)[1:-1, 1:-1])
        order = np.flatnonzero(smoothness > 1e-9)[::-1][: len(knots) - 2]
        coefficients = (identity - off)[:, 1:-1] @ (vectors[:, order] / np.sqrt(smoothness[order]))
        return cls(
            knots,
            coefficients * np.where(coefficients[0] < 0, -1, 1),
            columns.T.take(position, 0),
            heights.T.take(position, 0),
        )

    @property
    def count(self) -> int:
        return self.coefficients.shape[1]

    def sums(self, amounts: Array) -> Array:
        """For each function, the sum over the data's rows of its value times the row's amount."""
        sums = np.zeros(self.count)
        _add_up(self.columns, self.heights, amounts, self.coefficients, np.zeros(len(self.coefficients)), sums)
        return sums

    def at(self, feature: Array, functions: Indices) -> Array:
        """(functions, rows)"""
        values = np.empty((len(functions), len(feature)))
        _evaluate(self.knots, np.ascontiguousarray(self.pieces[functions]), np.ascontiguousarray(feature), values)
        return values

    @cached_property
    def pieces(self) -> Array:
        """(functions, knots + 1, 4): each function as the pieces of a `Warp`."""
        spline, origins = _spline(self.knots, self.coefficients), np.append(self.knots[0], self.knots)
        pieces = np.stack([spline(origins, order).T / scale for order, scale in enumerate((1, 1, 2, 6))], axis=2)
        pieces[:, [0, -1], 2:] = pieces[_EXTRAPOLATING:, [0, -1], 1] = 0
        return pieces


@kernel
def _evaluate(knots: Array, pieces: Array, feature: Array, out: Array) -> None:
    for r in range(len(feature)):
        piece = 0
        for knot in range(len(knots)):
            piece += knots[knot] <= feature[r]
        step = feature[r] - knots[max(piece - 1, 0)]
        for f in range(len(out)):
            cubic = pieces[f, piece]
            out[f, r] = cubic[0] + step * (cubic[1] + step * (cubic[2] + step * cubic[3]))


@brief
def _add_up(
    columns: Indices, heights: Array, amounts: Array, coefficients: Array, by_spline: Array, sums: Array
) -> None:
    for r in range(len(columns)):
        for i in range(4):
            by_spline[np.uint64(columns[r, i])] += heights[r, i] * amounts[r]
    for spline in range(len(by_spline)):
        for function in range(len(sums)):
            sums[function] += by_spline[spline] * coefficients[spline, function]


def _one_per_level(knots: Array) -> Array:
    """A set point is measured with jitter. Two knots within it would let a spline swing far out between set points."""
    jitter = 0.005 * (knots[-2] - knots[1]) if len(knots) > 3 else 0.0
    while len(knots) > 2:
        gaps = np.diff(knots)
        beside = np.maximum(np.append(gaps[1:], 0), np.append(0, gaps[:-1]))
        close = np.flatnonzero(gaps < np.minimum(0.05 * beside, jitter))
        if not len(close):
            break
        knots = np.delete(knots, max(close[0], 1))
    return knots


def _basis(values: Array, knots: Array) -> tuple[Indices, Array]:
    """Every fourth B-spline summed is the one of them that reaches a value."""
    first = np.searchsorted(knots[1:-1], values, side="right")
    heights = _spline(knots, np.eye(4)[np.arange(len(knots) + 2) % 4])(values.clip(knots[0], knots[-1])).T
    return first + (np.arange(4)[:, None] - first) % 4, heights


def _spline(knots: Array, coefficients: Array) -> BSpline:
    padded = np.concatenate([knots[:1].repeat(3), knots, knots[-1:].repeat(3)])
    return BSpline.construct_fast(padded, np.ascontiguousarray(coefficients), 3)
