"""Dead times, from the input lags that an ARX model of high order cannot do without."""

import numpy as np

from lmnet.dynamics.training.linear import lag_range
from lmnet.dynamics.training.series import Series
from lmnet.network.arrays import Array, Indices

LONGEST_DELAY = 300
_SHORT = 10
_WINDOW = 4
# What a plant that is not linear makes of slow inputs can pass for a late effect of up to this share.
_LEAST_GAIN = 0.02


def delay_choices(series: Series) -> list[Indices]:
    """The dead times to try. A slow start of the response looks like dead time, so shorter ones are tried too."""
    found = dead_times(series.bridged)
    cautious = np.where(found > _SHORT, found - 2, 0)
    return [cautious] if np.all(found - cautious <= 1) else [cautious, found]


def dead_times(series: Series) -> Indices:
    """For each input, the shortest lag at which it plainly acts on any output."""
    inputs, signals = series.n_inputs, series.values.shape[1]
    longest = int(min(LONGEST_DELAY, np.diff(series.pieces).max() // 8, series.count // 8))
    own = lag_range(range(inputs, signals), 1, 1 + int(np.clip(series.count // (40 * signals), 2, 8)))
    delays = np.zeros(inputs, np.int64)
    for signal in [*range(inputs)] * (2 if inputs > 1 else 1):
        others = [(other, delays[other] + lag) for other in range(inputs) if other != signal for lag in range(_WINDOW)]
        known = np.vstack([own, np.array(others, np.int64).reshape(-1, 2)])
        lags = lag_range(range(signal, signal + 1), 0, longest + 2 * _WINDOW)
        rows, _ = series.lagged(np.vstack([known, lags, lag_range(range(inputs, signals), 0, 1)]), 6000)
        if len(rows) < 3 * (len(known) + 2 * _WINDOW):
            break
        rows -= rows.mean(axis=0)
        basis = np.linalg.qr(np.vstack([rows[:, : len(known)], 1e-6 * np.eye(len(known))]))[0][: len(rows)]
        rest = rows[:, len(known) :] - basis @ (basis.T @ rows[:, len(known) :])
        delays[signal] = _first_needed(rest.T @ rest, series.n_outputs, longest, len(rows))
    return delays


def _first_needed(gram: Array, outputs: int, longest: int, rows: int) -> int:
    def loss(first: int, stop: int) -> float:
        """Minus twice the log-likelihood for each row, with the input at these lags."""
        own, cross = gram[first:stop, first:stop], gram[first:stop, -outputs:]
        explained = cross * np.linalg.solve(own + 1e-12 * rows * np.eye(stop - first), cross)
        return float(np.log(np.maximum(gram.diagonal()[-outputs:] - explained.sum(axis=0), 1e-12 * rows)).sum())

    losses = [loss(first, first + _WINDOW) for first in range(longest + 1)]
    best, chance = int(np.argmin(losses)), (12 + 4 * outputs) / rows
    gain = loss(0, 0) - losses[best]
    if gain < max(2 * chance, _LEAST_GAIN):
        return 0
    earliest, stop = max(0, best - 3 * _WINDOW), best + 2 * _WINDOW
    allowed = loss(earliest, stop) + max(chance, min(0.03 * gain, 0.03))
    return next((first - 1 for first in range(earliest + 1, best + _WINDOW) if loss(first, stop) > allowed), best)
