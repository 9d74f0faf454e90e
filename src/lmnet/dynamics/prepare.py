"""Preparing recordings: filtering, decimation, derivatives, resampling and alignment.

Each function returns a new record. None of them shifts a signal in time unless that is its purpose, and none reaches
across a gap. Frequencies are in hertz, or in cycles per sample if the record has no sample time.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import ndimage, signal
from scipy.integrate import cumulative_trapezoid

from lmnet.dynamics.clock import seconds, stamps_in
from lmnet.dynamics.record import Record, check_columns, runs
from lmnet.dynamics.sparse import across_blanks, spacing_of
from lmnet.errors import DataError
from lmnet.network.arrays import Array

__all__ = ["align", "decimate", "derivatives", "lowpass", "resample"]

MOST_VALUES = 100_000_000
# A step this many times as long as those around it is a gap.
_PAUSE = 8
# Against aliasing: the cutoff as a share of the new sample rate, and the filter's order.
_PASSED, _STEEP = 0.4, 8
Names = str | Sequence[str]


def lowpass(record: Record, cutoff: float, signals: Names | None = None, *, order: int = 4) -> Record:
    """A Butterworth filter, run forwards and backwards so that it delays nothing. It halves a sine at the cutoff.

    `signals` are all of them if left out. Filtering inputs and outputs alike keeps a linear relation between them.
    """
    share, values = _share(record, cutoff), _values(record)
    order = _whole("order", order, 12)
    for column in _columns(record, signals):
        values[:, column] = across_blanks(partial(_smoothed, share=share, order=order), values[:, column])
    return _like(record, values)


def decimate(record: Record, factor: int) -> Record:
    """Every `factor`-th sample, after a filter has removed what would alias."""
    factor = _whole("factor", factor, max(len(record), 1))
    sources = np.arange(0.0, len(record), factor)

    def thinned(column: Array) -> Array:
        return across_blanks(partial(_thinned, factor=factor, spacing=spacing_of(column)), column, sources)

    values = np.column_stack([thinned(column) for column in _values(record).T])
    return _like(record, values, record.dt and float(f"{record.dt * factor:.15g}"))


def derivatives(record: Record, name: str, cutoff: float | None = None, *, order: int = 1) -> Record:
    """The record with a signal's derivatives as further inputs: `NAME_dot` and, for order 2, `NAME_ddot` too.

    They are central differences of the signal after `lowpass` at the cutoff, if one is given.
    """
    (column,), dt = _columns(record, name), record.dt or 1.0
    values, added = _values(record)[:, column], {}

    def slope(part: Array) -> Any:
        return np.gradient(part, dt, edge_order=2) if len(part) > 2 else np.nan

    if cutoff is not None:
        values = across_blanks(partial(_smoothed, share=_share(record, cutoff), order=4), values)
    for count in range(1, _whole("order", order, 4) + 1):
        values = across_blanks(partial(_by_stretch, function=slope), values)
        added[f"{name}_{'d' * count}ot"] = values
    units = dict(record.units)
    if record.dt and units.get(name):
        units |= {new: f"{units[name]}/s{power}" for new, power in zip(added, ("", "²", "³", "⁴"), strict=False)}
    u, inputs = np.column_stack([record.u, *added.values()]), [*record.inputs, *added]
    return Record(u, record.y, record.dt, inputs=inputs, outputs=record.outputs, units=units)


def align(record: Record, signals: Names, distance: float, speed: str) -> Record:
    """Refers sensors along a moving strip or a pipe to one place, by the way that the material has travelled.

    `distance` is from the sensor to that place, in the unit of `speed` times seconds: positive for a sensor upstream,
    whose signal is delayed, and negative for one downstream. Samples of material that was not measured become NaN.
    """
    if record.dt is None:
        raise DataError("Alignment needs the record's sample time, dt.")
    if not (isinstance(distance, Real) and math.isfinite(distance)):
        raise DataError(f"distance={distance!r} must be a number.")
    values, columns = _values(record), _columns(record, signals)
    pace = values[:, _columns(record, speed)[0]].copy()
    if (pace < 0).any():
        raise DataError(f"The speed {speed!r} is negative at sample {np.argmax(pace < 0)}. Align each pass on its own.")
    values[np.ix_(np.isnan(pace), columns)] = np.nan
    for first, stop in runs(np.isfinite(pace)):
        way = cumulative_trapezoid(pace[first:stop], dx=record.dt, initial=0)
        moved = partial(np.interp, way - distance, way, left=np.nan, right=np.nan)
        sources = moved(np.arange(len(way)))
        for column in columns:
            values[first:stop, column] = across_blanks(moved, values[first:stop, column], sources)
    return _like(record, values)


def resample(
    data: Record | pd.DataFrame,
    dt: float,
    inputs: Names = (),
    outputs: Names = (),
    *,
    time: str | None = None,
    hold: Names = (),
) -> Record:
    """A record with the sample time `dt`, from another record or from a table with uneven time stamps.

    Signals are interpolated linearly, and filtered first where `dt` is the longer step. Each column may have values in
    its own rows. A pause eight times as long as the steps around it stays a gap.

    Args:
        inputs, outputs: The table's columns.
        time: The table's column of time stamps. Its index if left out.
        hold: Signals that keep their last value, unfiltered and through pauses, such as set points logged on change.
    """
    if not (isinstance(dt, Real) and 0 < dt < math.inf):
        raise DataError(f"The sample time must be a positive number of seconds, not {dt!r}.")
    record, stamps = (data, _own_time(data)) if isinstance(data, Record) else _stamped(data, inputs, outputs, time)
    values, held = _values(record), _columns(record, hold)
    if (count := stamps[-1] / dt + 1) * values.shape[1] > MOST_VALUES:
        raise DataError(f"A step of {dt:.6g} s gives {count:,.0f} samples, and the limit is {MOST_VALUES:,} values.")
    grid = np.arange(int(count + 1e-6)) * dt
    columns = [(_held if j in held else _interpolated)(stamps, one, grid, dt) for j, one in enumerate(values.T)]
    return _like(record, np.column_stack(columns), dt)


def _own_time(record: Record) -> Array:
    if record.dt is None or not len(record):
        raise DataError("Resampling needs a record with samples and a sample time, dt.")
    return record.time


def _stamped(table: Any, inputs: Names, outputs: Names, time: str | None) -> tuple[Record, Array]:
    if not isinstance(table, pd.DataFrame):
        raise DataError(f"resample takes a Record or a DataFrame, not a {type(table).__name__}.")
    record = Record.from_table(table, inputs, outputs, dt=1.0)
    if time is None:
        if isinstance(table.index, pd.RangeIndex):
            raise DataError("Name the column of time stamps, with time=.")
        return record, seconds(table.index, "The time index")
    check_columns(table, [time])
    return record, stamps_in(table, time)[0]


def _held(stamps: Array, values: Array, grid: Array, dt: float) -> Array:
    known = np.isfinite(values)
    return np.append(np.nan, values[known])[np.searchsorted(stamps[known], grid + 1e-6 * dt, side="right")]


def _interpolated(stamps: Array, values: Array, grid: Array, dt: float) -> Array:
    stamps, values = stamps[np.isfinite(values)], values[np.isfinite(values)]
    if len(stamps) < 2:
        return np.full(len(grid), np.nan)
    steps = np.diff(stamps)
    factor = max(1, min(round(dt / np.median(steps)), MOST_VALUES // len(grid)))
    fine, slack = np.arange(len(grid) * factor) * (dt / factor), 1e-6 * dt / factor
    pauses = np.flatnonzero(steps > np.maximum(_PAUSE * ndimage.median_filter(steps, 15, mode="mirror"), dt))
    firsts, lasts = stamps[np.append(0, pauses + 1)], stamps[np.append(pauses, -1)]
    stretch = np.searchsorted(firsts, fine + slack, side="right") - 1
    covered = (stretch >= 0) & (fine <= lasts[stretch] + slack)
    return _thinned(np.where(covered, np.interp(fine, stamps, values), np.nan), factor)


def _thinned(values: Array, factor: int, spacing: float = 1) -> Array:
    """`spacing` is that of the measurements behind the values. If all of them are kept, nothing can alias."""
    return (values if spacing >= factor else _smoothed(values, _PASSED / factor, _STEEP))[::factor]


def _smoothed(values: Array, share: float, order: int) -> Array:
    sections = signal.butter(order, share, fs=1, output="sos")

    def smooth(part: Array) -> Array:
        # Without the line through its ends, a stretch that is shorter than the filter's memory stays near its values.
        line = np.linspace(part[0], part[-1], len(part))
        return line + signal.sosfiltfilt(sections, part - line, padlen=min(len(part) - 1, math.ceil(order / share)))

    return _by_stretch(values, smooth)


def _by_stretch(values: Array, function: Callable[[Array], Any]) -> Array:
    result = np.full(len(values), np.nan)
    for first, stop in runs(np.isfinite(values)):
        result[first:stop] = function(values[first:stop])
    return result


def _share(record: Record, cutoff: float) -> float:
    """The cutoff in cycles per sample."""
    dt, unit = record.dt or 1.0, "Hz" if record.dt else "cycles per sample"
    if not (isinstance(cutoff, Real) and 0 < cutoff * dt < 0.5):
        raise DataError(f"cutoff={cutoff!r} must lie between 0 and half the sample rate, {0.5 / dt:.6g} {unit}.")
    return cutoff * dt


def _whole(option: str, value: Any, most: int) -> int:
    if not (isinstance(value, Integral) and 1 <= int(value) <= most):
        raise DataError(f"{option}={value!r} must be a whole number from 1 to {most:,}.")
    return int(value)


def _values(record: Record) -> Array:
    return np.hstack([record.u, record.y])


def _columns(record: Record, names: Names | None) -> list[int]:
    known = record.inputs + record.outputs
    wanted = known if names is None else [names] if isinstance(names, str) else names
    if unknown := [name for name in wanted if name not in known]:
        raise DataError(f"There is no signal {unknown[0]!r}. The signals are: {', '.join(known)}.")
    return [known.index(name) for name in dict.fromkeys(wanted)]


def _like(record: Record, values: Array, dt: float | None = None) -> Record:
    return record.with_values(values[:, : len(record.inputs)], values[:, len(record.inputs) :], dt)
