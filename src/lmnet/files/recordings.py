"""From a table that was read to records: its time column, and the runs that it holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from lmnet.dynamics import Record, prepare
from lmnet.dynamics.clock import even_steps, stamps_in
from lmnet.errors import DataError
from lmnet.files.columns import is_named_as_time
from lmnet.network.arrays import Indices


class Recording(NamedTuple):
    record: Record
    rows: Indices  # In the table.
    samples: Indices | None  # Where those rows are in the record, which has gaps too. None once it is resampled.


def time_column(frame: pd.DataFrame, taken: Sequence[str]) -> str | None:
    """The column that looks most like the time. It may run backwards, which must be noticed."""

    def is_time(name: str) -> bool:
        column = frame[name].dropna()
        if column.dtype.kind in "mM" or len(column) < 2:
            return len(column) > 1
        if column.dtype.kind not in "iuf" or not is_named_as_time(name):
            return False
        steps = np.diff(column)
        return max((steps >= 0).mean(), (steps <= 0).mean()) > 0.9 and steps.any()

    candidates = [name for name in frame if name not in taken and is_time(name)]
    return max(candidates, key=lambda name: frame[name].nunique(), default=None)


def recordings(
    frame: pd.DataFrame,
    inputs: Sequence[str],
    outputs: Sequence[str],
    *,
    time: str | None = None,
    dt: float | None = None,
    group: str | None = None,
    resample: bool = False,
) -> Iterator[Recording]:
    """One for each run. Resampling is to `dt`, or else to the first run's usual step."""
    if resample and time is None:
        raise DataError("Resampling needs time stamps. Name their column with --time.")
    _check_values(frame, [*inputs, *outputs])
    frame = frame.reset_index(drop=True) if time is None else _with_dates(frame.reset_index(drop=True), time)
    for rows in _runs(frame, group):
        run = frame.iloc[rows]
        if time is None:
            yield Recording(Record.from_table(run, inputs, outputs, dt=dt), rows, np.arange(len(rows)))
            continue
        stamps, label = stamps_in(run, time)
        if resample:
            dt = dt or float(f"{np.median(np.diff(stamps)):.6g}")
            yield Recording(prepare.resample(run, dt, inputs, outputs, time=time), rows, None)
        else:
            samples = even_steps(stamps, label, rows)[1]
            yield Recording(Record.from_table(run, inputs, outputs, time=time), rows, samples)


def _check_values(frame: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        column = frame[name]
        if column.dtype.kind not in "biuf":
            raise DataError(f"Column {name!r} holds {str(column.dropna().iloc[0])!r}, but a signal must be numbers.")
        if (infinite := np.isinf(column.to_numpy(float))).any():
            raise DataError(f"Column {name!r} is infinite in data row {infinite.argmax() + 1}.")


def _with_dates(frame: pd.DataFrame, time: str) -> pd.DataFrame:
    """Loggers write the date and the time of day into two columns, and the second starts again at midnight."""
    dates = [column for _, column in frame.items() if column.dtype.kind == "M" and column.notna().all()]
    days = [column for column in dates if (column.dt.normalize() == column).all()]
    if frame[time].dtype.kind != "m" or not days or frame[time].max() > pd.Timedelta(days=1):
        return frame
    return frame.assign(**{time: days[0] + frame[time]})


def _runs(frame: pd.DataFrame, group: str | None) -> list[Indices]:
    if group is None:
        return [np.arange(len(frame))]
    if (empty := frame[group].isna()).any():
        raise DataError(f"The group {group!r} is empty in data row {empty.argmax() + 1}.")
    return sorted(frame.groupby(group, observed=True).indices.values(), key=lambda rows: rows[0])
