"""Linear models to start from: ARX by least squares, and state space by a subspace method."""

from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from lmnet.dynamics.poles import damped, pole_radius
from lmnet.dynamics.record import runs
from lmnet.dynamics.training.coordinates import in_basis, square_root
from lmnet.dynamics.training.course import Course, sample_segments
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.tree import SimulationError, Tree
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Array, Indices

_ROWS = 10_000
_HORIZON = 12
_LARGE_ORDER = 10


class Start(NamedTuple):
    taps: Indices
    linear: Array  # (network outputs, 1 + taps)
    states: Array | None = None  # (rows of the series, hidden states): estimates, zero where there is none.
    used: tuple[Array, Array] | None = None  # From the taps to the regressors, and to the scheduling variables.
    integrating: bool = False
    varying: int | None = None  # If given, regimes depend on, and differ in, only so many of the first regressors.


def with_constant(columns: Array) -> Array:
    return np.column_stack([np.ones(len(columns)), columns])


def least_squares(X: Array, Y: Array) -> Array:
    """(columns of Y, columns of X)"""
    return np.asarray(np.linalg.lstsq(X, Y, rcond=1e-9)[0], float).T


def lag_range(signals: range, first: int, stop: int) -> Indices:
    return np.array([(signal, lag) for lag in range(first, stop) for signal in signals], np.int64).reshape(-1, 2)


def arx(
    series: Series, taps: Indices, integrators: Iterable[int] = (), used: tuple[Array, Array] | None = None
) -> Start:
    """The outputs listed as `integrators` act only through their steps, so their level has no say, now or later."""
    present = lag_range(range(series.n_inputs, series.values.shape[1]), 0, 1)
    rows, _ = series.bridged.lagged(np.vstack([taps, present]), _ROWS)
    if len(rows) < len(taps) + 3:
        raise UnsuitableError(f"Only {len(rows)} samples have all {len(taps)} lagged values before them.")
    regressors, fixed = np.eye(len(taps)) if used is None else used[0], np.zeros((series.n_outputs, len(taps)))
    for output in integrators:
        own = np.flatnonzero(taps[:, 0] == series.n_inputs + output)
        fixed[output, own[0]], regressors[own[:-1], own[1:]], regressors[own[-1]] = 1, -1, 0
    regressors, v = regressors[regressors.any(axis=1)], rows[:, : len(taps)]
    weights = least_squares(with_constant(v @ regressors.T), rows[:, len(taps) :] - v @ fixed.T)
    linear = np.column_stack([weights[:, 0], fixed + weights[:, 1:] @ regressors])
    if not fixed.any():
        return Start(taps, damped(taps, linear, series.n_inputs), used=used)
    if pole_radius(taps, linear[:, 1:], series.n_inputs) > 1 + 1e-6:
        raise UnsuitableError("Its linear estimate is unstable.")
    return Start(taps, linear, used=(regressors, regressors), integrating=True)


class Subspace:
    """States are what the past tells about future outputs, once future inputs are accounted for (N4SID).

    Such states also describe the noise. So a large model is estimated, and cut down by balanced truncation to the
    states that carry the most from these inputs to the outputs.
    """

    def __init__(self, series: Series, delays: Indices, largest: int) -> None:
        self.series, self._shift = series, np.concatenate([delays, np.zeros(series.n_outputs, np.int64)])
        inputs, signals = series.n_inputs, series.values.shape[1]
        needed = -(-largest // series.n_outputs)
        longest = max((stop - first for first, stop in runs(np.isfinite(series.values).all(axis=1))), default=0)
        horizon = max(needed, min(max(_HORIZON, 2 * needed), series.count // (12 * signals), longest // 5))
        self._past = self._delayed(lag_range(range(signals), 1, horizon + 1))
        future_u = self._delayed(lag_range(range(inputs), 1 - horizon, 1))
        future_y = lag_range(range(inputs, signals), 1 - horizon, 1)
        rows, self._rows = series.lagged(np.vstack([future_u, self._past, future_y]), _ROWS)
        if len(rows) < 1.5 * rows.shape[1]:
            raise UnsuitableError(
                f"The records are too short for {largest} states: {len(rows)} samples have {horizon} unbroken ones "
                f"before and after them, and {int(1.5 * rows.shape[1]) + 1} are needed."
            )
        # The ridge keeps the factor invertible when inputs are smooth or the data is free of noise.
        ridge = 1e-7 * np.sqrt(len(rows)) * np.eye(rows.shape[1])
        R = np.asarray(np.linalg.qr(np.vstack([rows - rows.mean(axis=0), ridge]), mode="r"))
        past = slice(len(future_u), len(future_u) + len(self._past))
        directions = np.linalg.svd(R[past, past.stop :], full_matrices=False)[0]
        self._to_states = solve_triangular(R[past, past], directions) * np.sqrt(len(rows))
        self._large = min(max(largest + 2, _LARGE_ORDER), directions.shape[1])

    def _delayed(self, taps: Indices) -> Indices:
        return np.column_stack([taps[:, 0], taps[:, 1] + self._shift[taps[:, 0]]])

    def _taps(self, order: int) -> Indices:
        first = self.series.values.shape[1]
        now = self._delayed(lag_range(range(self.series.n_inputs), 0, 1))
        return np.vstack([lag_range(range(first, first + order), 1, 2), now])

    def direct(self, order: int) -> Start:
        series, rows, taps = self.series, self._rows, self._taps(order)
        states = np.zeros((len(series.values), order))
        both = np.union1d(rows, rows + 1)
        states[both] = series.values[both[:, None] - self._past[:, 1], self._past[:, 0]] @ self._to_states[:, :order]
        states[both] -= states[rows].mean(axis=0)
        v = with_constant(np.hstack([states[rows], series.values[rows[:, None] - taps[order:, 1], taps[order:, 0]]]))
        return Start(taps, _stabilised(least_squares(v, np.hstack([series.y[rows], states[rows + 1]])), order), states)

    def start(self, order: int) -> Start:
        if not self.series.n_inputs:
            return self.direct(order)
        large, forth, back = self._balanced
        linear = _stabilised(in_basis(large.linear, forth[:order], back[:, :order]), order)
        return Start(self._taps(order), linear, np.asarray(large.states) @ forth[:order].T)

    @cached_property
    def _balanced(self) -> tuple[Start, Array, Array]:
        series, order, large = self.series, self._large, self.direct(self._large)
        segments = sample_segments(series, int(self._shift.max()), 2000, 4000, 20)
        course, plain = Course(series, large.taps, len(large.linear), segments), np.eye(1 + len(large.taps))
        problem = SimulationError(Tree.of(large.taps, large.linear, plain, plain), course)
        problem.run(np.zeros(problem.tree.size + len(segments) * order))
        C, A = np.split(large.linear[:, 1 : 1 + order], [series.n_outputs])
        seen = C.T @ C
        for _ in range(8):  # 256 steps, which is finite for an integrator too.
            seen, A = seen + A.T @ seen @ A, A @ A
        reached, observed = square_root(np.cov(problem.visited()[1][1 : 1 + order])), square_root(seen)
        left, values, right = np.linalg.svd(observed.T @ reached)
        weights = 1 / np.sqrt(np.maximum(values, 1e-14 * values[0]))
        return large, (observed @ left * weights).T, reached @ right.T * weights


def _stabilised(linear: Array, order: int) -> Array:
    """With each pole outside the unit circle reflected into it."""
    poles, modes = np.linalg.eig(linear[-order:, 1 : 1 + order])
    if np.abs(poles).max() > 1:
        linear[-order:, 1 : 1 + order] = (
            modes * (poles / np.maximum(np.abs(poles), 1) ** 2) @ np.linalg.pinv(modes)
        ).real
    return linear
