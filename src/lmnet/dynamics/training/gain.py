"""The gain with which measured outputs correct a model that was trained to run free."""

from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import Runner
from lmnet.dynamics.training.series import Series
from lmnet.network.arrays import Array

_STRETCHES, _STRETCH_ROWS, _LONG_ROWS = 4, 400, 30_000
_MOST_DIRECTIONS = 8
# A stretch begins with the free run's error, which on a clean record dwarfs all one-step errors after it.
_SETTLING_ROWS = 40


def with_gain(model: DynamicModel, series: Series, signals: Array) -> DynamicModel:
    """With the gain of least one-step error. `signals` are the network's outputs over its free run."""
    outputs, fed = series.n_outputs, np.unique(model.slots[model.fed_back, 0]) - series.n_inputs
    if not len(fed):
        return model
    runner, stretches = Runner(model), _stretches(model, series, signals, _STRETCH_ROWS, _STRETCHES)
    known = signals[np.isfinite(signals).all(axis=1)][:20_000]
    known = known - known.mean(axis=0)
    # The gain moves the signals only in directions in which they vary.
    _, sizes, axes = np.linalg.svd(known[:, fed] / np.sqrt(len(known)), full_matrices=False)
    directions = axes[sizes > 1e-3 * sizes[0]][:_MOST_DIRECTIONS].T
    if not stretches or not directions.size:
        return model

    def errors(weights: Array) -> Array:
        runner.gain[fed] = directions @ weights.reshape(-1, outputs)
        parts = []
        for tape, y in stretches:
            runner.fill(tape, predicted := y.copy())
            error = np.where(np.isnan(y), 0, np.nan_to_num(predicted - y, nan=1e3).clip(-1e3, 1e3))
            parts.append(error[min(_SETTLING_ROWS, len(y) // 4) :])
        return np.vstack(parts)

    def sizes_of(weights: Array) -> Array:
        return np.sqrt(np.mean(errors(weights) ** 2, axis=0)) + 1e-9

    following = directions.T @ np.linalg.lstsq(known[:, :outputs], known[:, fed], rcond=1e-3)[0].T
    start = min((share * following.ravel() for share in (0, 0.1, 0.4, 1)), key=lambda one: np.log(sizes_of(one)).sum())
    level = sizes_of(start)
    best = least_squares(
        lambda weights: np.append(errors(weights) / level, weights),
        start,
        method="lm",
        ftol=1e-2,
        max_nfev=6 * len(start) + 12,
    ).x
    # A gain that suits short stretches may still let an error grow slowly.
    stretches = _stretches(model, series, signals, _LONG_ROWS, 1)
    errors(min([best, start, 0.3 * best, 0.1 * best, 0 * best], key=lambda one: np.log(sizes_of(one)).sum()))
    return replace(model, gain=runner.gain)


def _stretches(model: DynamicModel, series: Series, signals: Array, rows: int, most: int) -> list[tuple[Array, Array]]:
    """Tapes that start where the free run passed, with the outputs that were measured along them."""
    tape = np.hstack([series.u, signals, np.zeros_like(series.y)])
    starts = [
        (at, min(at + rows, stop))
        for first, stop in series.pieces
        for at in range(first + 2 * model.memory, stop - 5, _STRETCH_ROWS)
        if np.isfinite(tape[at - model.memory : at]).all()
    ]
    chosen = starts[:: max(1, len(starts) // most)][:most]
    return [(tape[first - model.memory : stop].copy(), series.y[first:stop].copy()) for first, stop in chosen]
