"""Signals that are sampled slower than their record, with blanks between their samples."""

from collections.abc import Callable

import numpy as np

from lmnet.network.arrays import Array

_OUTAGE = 5  # Times the usual spacing of a signal's samples.


def spacing_of(values: Array) -> float:
    """The usual number of rows from one sample to the next."""
    known = np.isfinite(values)
    return float(np.median(np.diff(np.flatnonzero(known)))) if 1 < np.count_nonzero(known) < len(values) else 1.0


def bridged(values: Array) -> Array:
    """With straight lines between the samples. Outages are left open."""
    known, filled = np.flatnonzero(np.isfinite(values)), values.copy()
    if 1 < len(known) < len(values):
        rows, steps = np.arange(known[0], known[-1]), np.diff(known)
        rows = rows[np.repeat(steps <= _OUTAGE * spacing_of(values), steps)]
        filled[rows] = np.interp(rows, known, values[known])
    return filled


def across_blanks(function: Callable[[Array], Array], values: Array, sources: Array | None = None) -> Array:
    """`function` of a signal. A slow one is bridged for it, and then keeps only the row that is nearest each sample.

    If the function moves rows, `sources` says where each row of its result comes from, in rising order or as NaN.
    """
    if spacing_of(values) == 1:
        return function(values)
    result, kept = function(bridged(values)), np.flatnonzero(np.isfinite(values))
    if sources is not None:
        rows = np.flatnonzero(np.isfinite(sources))
        nearest = np.interp(kept, sources[rows], rows, np.nan, np.nan) if len(rows) else np.zeros(0)
        kept = np.rint(nearest[np.isfinite(nearest)]).astype(np.int64)
    return np.where(np.isin(np.arange(len(result)), kept), result, np.nan)
