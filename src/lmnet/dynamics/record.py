"""A recording: named inputs and outputs, sampled at even steps."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmnet.dynamics.clock import even_steps, row_numbers, seconds, stamps_in
from lmnet.errors import DataError
from lmnet.network.arrays import Array, Indices


class Record:
    """Inputs `u` (or None) and outputs `y`, with time along rows. NaN marks a missing value.

    Names come from `inputs` and `outputs`, or else from pandas columns. `dt` is the sample time in seconds. Without it
    a pandas time index gives the sample time, and otherwise time counts in samples. `record[a:b]` is a stretch.
    """

    def __init__(
        self,
        u: Any,
        y: Any,
        dt: float | None = None,
        *,
        inputs: Sequence[str] | None = None,
        outputs: Sequence[str] | None = None,
        units: Mapping[str, str] | None = None,
    ) -> None:
        self.y, self.outputs = signals(y, "y", outputs)
        self.u, self.inputs = signals(np.zeros((len(self.y), 0)) if u is None else u, "u", inputs)
        self.named_inputs = inputs is not None or column_names(u) is not None
        self.named_outputs = outputs is not None or column_names(y) is not None
        names = self.inputs + self.outputs
        if len(self.u) != len(self.y):
            raise DataError(f"u has {len(self.u)} rows and y has {len(self.y)}. Time must run along the rows of both.")
        if not self.outputs:
            raise DataError("A record needs an output.")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise DataError(f"Two signals are named {repeated[0]!r}. Each input and output needs its own name.")
        if dt is not None and not 0 < dt < math.inf:
            raise DataError(f"The sample time must be a positive number of seconds, not {dt}.")
        self.dt = None if dt is None else float(dt)
        given = {**getattr(u, "attrs", {}).get("units", {}), **getattr(y, "attrs", {}).get("units", {})}
        self.units = {name: unit for name, unit in {**given, **(units or {})}.items() if name in names}
        if dt is None and isinstance(getattr(y, "index", None), pd.DatetimeIndex | pd.TimedeltaIndex):
            self._place(seconds(y.index, "The time index"), "The time index", np.arange(len(y)))

    @classmethod
    def from_table(
        cls,
        table: pd.DataFrame,
        inputs: Sequence[str] | str,
        outputs: Sequence[str] | str,
        *,
        time: str | None = None,
        dt: float | None = None,
    ) -> Record:
        """Columns of a table. A `time` column gives the sample time, and samples that it skips become a gap."""
        inputs, outputs = ([names] if isinstance(names, str) else list(names) for names in (inputs, outputs))
        check_columns(table, [*inputs, *outputs, *([] if time is None else [time])])
        if time is not None and dt is not None:
            raise DataError("Give either a time column or a sample time, not both.")
        if time is None:
            return cls(table[inputs], table[outputs], dt)
        record = cls(table[inputs], table[outputs], 1.0)
        record._place(*stamps_in(table, time), row_numbers(table[time]))
        return record

    def _place(self, time: Array, label: str, numbers: Indices) -> None:
        self.dt, rows = even_steps(time, label, numbers)
        placed = np.full((rows[-1] + 1, self.u.shape[1] + self.y.shape[1]), np.nan)
        placed[rows] = np.hstack([self.u, self.y])
        self.u, self.y = placed[:, : len(self.inputs)].copy(), placed[:, len(self.inputs) :].copy()

    def with_values(self, u: Array, y: Array, dt: float | None = None) -> Record:
        """The same signals with other values and, if given, another sample time."""
        record = Record(u, y, dt or self.dt, inputs=self.inputs, outputs=self.outputs, units=self.units)
        record.named_inputs, record.named_outputs = self.named_inputs, self.named_outputs
        return record

    @property
    def time(self) -> Array:
        return np.arange(len(self), dtype=np.float64) * (self.dt or 1.0)

    def to_frame(self) -> pd.DataFrame:
        frame = pd.DataFrame(np.hstack([self.u, self.y]), pd.Index(self.time, name="time"), self.inputs + self.outputs)
        frame.attrs["units"] = dict(self.units)
        return frame

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: slice) -> Record:
        if not isinstance(rows, slice) or rows.step not in (None, 1):
            raise TypeError("A record is cut as record[first:stop]. To thin it out, use lmnet.prepare.decimate.")
        return self.with_values(self.u[rows], self.y[rows])

    def __repr__(self) -> str:
        return f"Record({len(self)} samples, dt={self.dt}, inputs={list(self.inputs)}, outputs={list(self.outputs)})"


def check_columns(table: pd.DataFrame, names: Sequence[str]) -> None:
    for name in names:
        if name not in table.columns:
            raise DataError(f"There is no column {name!r}. The columns are: {', '.join(map(str, table.columns))}.")


def column_names(values: Any) -> tuple[str, ...] | None:
    if isinstance(values, pd.DataFrame) and not isinstance(values.columns, pd.RangeIndex):
        return tuple(map(str, values.columns))
    return (values.name,) if isinstance(values, pd.Series) and isinstance(values.name, str) else None


def signals(values: Any, letter: str, names: Sequence[str] | None = None) -> tuple[Array, tuple[str, ...]]:
    """(rows, signals) as a new array, and their names."""
    names = (names,) if isinstance(names, str) else column_names(values) if names is None else tuple(names)
    if isinstance(values, pd.DataFrame | pd.Series):
        frame = pd.DataFrame(values)
        for name, dtype in frame.dtypes.items():
            if not pd.api.types.is_numeric_dtype(dtype):
                raise DataError(f"Signal {name!r} holds {dtype} values. A record's signals must be numbers.")
        values = frame.to_numpy(dtype=float, na_value=np.nan)
    try:
        array = np.array(values, dtype=float, order="C")
    except (TypeError, ValueError) as error:
        raise DataError(f"{letter} must be numbers, with time along the rows ({error}).") from error
    if array.ndim not in (1, 2):
        raise DataError(
            f"{letter} must have time along its rows and a column for each signal, not shape {array.shape}."
        )
    array = array[:, None] if array.ndim == 1 else array
    count = array.shape[1]
    if names is None:
        names = (letter,) if count == 1 else tuple(f"{letter}{index + 1}" for index in range(count))
    if len(names) != count:
        raise DataError(f"{letter} has {count} columns but {len(names)} names.")
    if np.isinf(array).any():
        row, column = np.argwhere(np.isinf(array))[0]
        raise DataError(f"Signal {names[column]!r} is infinite at sample {row}.")
    return array, names


def runs(present: Any) -> list[tuple[int, int]]:
    """(first, stop) of each unbroken run of true values."""
    edges = np.flatnonzero(np.diff(np.concatenate([[False], present, [False]])))
    return list(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True))
