"""Training records end to end, standardised so that units and offsets no longer matter."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.fft import irfft, next_fast_len, rfft

from lmnet.dynamics.record import Record, runs
from lmnet.dynamics.sparse import bridged
from lmnet.network.arrays import Array, Indices

FOLDS = 5
# Standardised values are rounded to this grid, so that a change of units gives the very same numbers.
_GRID = 2.0**-26
# Noise below this share of the outputs' steps leaves the measured speed usable.
_CLEAN = 0.01


@dataclass(frozen=True, eq=False)
class Series:
    """A row of NaN parts one record from the next, so that whatever stops at a gap stops there too."""

    values: Array  # (rows, inputs + outputs)
    n_inputs: int
    offset: Array
    scale: Array
    held_out: NDArray[np.bool_]  # Rows that a run passes through, but whose outputs training does not see.
    reads_starts: bool = False  # Whether a run without hidden states starts from the measured outputs.

    @classmethod
    def of(cls, records: Sequence[Record]) -> Series:
        values = np.vstack([np.pad(np.hstack([r.u, r.y]), [(0, 1), (0, 0)], constant_values=np.nan) for r in records])
        low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
        middle, half = low / 2 + high / 2, np.where(high > low, high / 2 - low / 2, 1.0)
        unit = (values - middle) / half  # Squares of the raw values could overflow.
        mean, spread = np.nanmean(unit, axis=0), np.where(high > low, np.nanstd(unit, axis=0), 1.0)
        values = np.round((unit - mean) / spread / _GRID) * _GRID
        return cls(values, records[0].u.shape[1], middle + half * mean, half * spread, np.zeros(len(values), bool))

    @property
    def u(self) -> Array:
        return self.values[:, : self.n_inputs]

    @property
    def y(self) -> Array:
        return self.values[:, self.n_inputs :]

    @property
    def n_outputs(self) -> int:
        return self.values.shape[1] - self.n_inputs

    @cached_property
    def pieces(self) -> Indices:
        """(pieces, 2): the first row and the stop of each stretch that a free run can cross."""
        return np.array(runs(np.isfinite(self.u if self.n_inputs else self.y).all(axis=1)), np.int64).reshape(-1, 2)

    @cached_property
    def count(self) -> int:
        return int(np.diff(self.pieces).sum())

    @cached_property
    def bridged(self) -> Series:
        """With straight lines between an output's samples, for first estimates that need all their lags.

        Nothing is scored on these values.
        """
        if all(np.isfinite(self.y[first:stop]).all() for first, stop in self.pieces):
            return replace(self)  # Itself would be a cycle, which keeps the values until the next garbage collection.
        values = self.values.copy()
        for first, stop in self.pieces:
            for y in values[first:stop, self.n_inputs :].T:
                y[:] = bridged(y)
        return replace(self, values=values)

    def holding_out(self, fold: int = 0) -> Series:
        """With a fifth of the rows held out, in stretches spread over the records. Folds 0 to 4 take turns."""
        rows = np.concatenate([np.arange(first, stop) for first, stop in self.pieces])
        blocks = FOLDS * int(np.clip(len(rows) // 2500, 4, 12))
        held_out = np.zeros(len(self.values), bool)
        held_out[rows] = (np.arange(len(rows)) * blocks // len(rows) + fold + 1) % FOLDS == 0
        for first, stop in self.pieces:  # The initial state needs outputs to be fitted to.
            held_out[first : first + min(30, (stop - first) // 4)] = False
        return replace(self, held_out=held_out)

    def for_integrator(self) -> Series:
        """An integrator keeps whatever a false initial speed adds, so a fitted one would hide the model's faults."""
        if not np.isfinite(jerks := np.diff(self.y, 3, axis=0)).any():
            return self
        noise = np.sqrt(np.nanmean(jerks**2) / 20)
        return replace(self, reads_starts=bool(noise < _CLEAN * np.nanstd(np.diff(self.y, axis=0))))

    def with_all_rows(self) -> Series:
        return replace(self, held_out=np.zeros(len(self.values), bool))

    def lagged(self, taps: Indices, most: int) -> tuple[Array, Indices]:
        """At most so many rows of delayed signals that reach across no gap, and where they stand. Leads count too."""
        before, after = max(0, int(taps[:, 1].max())), max(0, -int(taps[:, 1].min()))
        whole = runs(np.isfinite(self.values).all(axis=1))
        rows = np.concatenate([np.zeros(0, np.int64)] + [np.arange(a + before, b - after) for a, b in whole])
        rows = rows[~self.held_out[rows]]
        if len(rows) > most:
            rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
        return self.values[rows[:, None] - taps[:, 1], taps[:, 0]], rows


def correlation_time(signals: Array) -> Array:
    """For each column, how many neighbouring values count as one."""
    signals = signals[:16384]
    length = next_fast_len(2 * len(signals), real=True)
    covariance = irfft(np.abs(rfft(signals, length, axis=0)) ** 2, length, axis=0)[: max(2, len(signals) // 50)]
    correlation = covariance[1:] / np.maximum(covariance[0], 1e-300)
    return 1 + 2 * (correlation * np.logical_and.accumulate(correlation > 0.05)).sum(axis=0)
