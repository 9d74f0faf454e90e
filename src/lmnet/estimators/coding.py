"""From the user's arrays and DataFrames to finite numbers, with a category given by its code."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array

from lmnet.errors import DataError
from lmnet.estimation.rows import Rows
from lmnet.network import Variable
from lmnet.network.arrays import Array
from lmnet.structure.scaling import ranges

MAX_LEVELS = 100
_TYPICAL_ROWS = 4096


class Coded(NamedTuple):
    values: Array
    variables: tuple[Variable, ...]
    named: bool


class _WrongTypeError(DataError, TypeError):
    """scikit-learn expects a TypeError for a value that is neither text nor a number."""


def as_columns(data: Any) -> pd.DataFrame | Array:
    """A DataFrame if the data has names or holds more than numbers, and otherwise a 2-D array."""
    if type(data) is np.ndarray and data.ndim == 2 and data.shape[1] and data.dtype.kind in "biuf":
        return np.asarray(data, dtype=float)  # scikit-learn's check takes longer than a prediction.
    if isinstance(data, pd.DataFrame):
        return data
    if hasattr(data, "to_pandas") and hasattr(data, "columns"):  # Polars and Arrow
        data = data.to_pandas()
    if hasattr(type(data), "__dask_graph__"):
        data = data.compute()
    if isinstance(data, pd.DataFrame):
        return data
    if np.ma.isMaskedArray(data):
        data = np.ma.filled(data.astype(float), np.nan)
    try:
        array = check_array(data, dtype=None, ensure_all_finite=False, ensure_min_samples=0)
    except ValueError as error:
        raise DataError(str(error)) from None
    return np.asarray(array, dtype=float) if array.dtype.kind in "biuf" else pd.DataFrame(array)


def plain_numbers(data: Any, variables: Sequence[Variable]) -> Array | None:
    """The values, unchecked, of an array of numbers or of a DataFrame with just these columns. Otherwise None."""
    if type(data) is pd.DataFrame and data.columns.tolist() == [variable.name for variable in variables]:
        data = data.to_numpy()
    return data if type(data) is np.ndarray and data.ndim == 2 and data.dtype.kind in "biuf" else None


def learn_coding(data: Any, stem: str, *, categories: bool = True, threads: int = 1) -> Coded:
    """Training data, and what its columns are. Those without names are called `stem` and their position."""
    table = as_columns(data)
    if 0 in table.shape:
        raise DataError(f"There is nothing to learn from: the table has shape {table.shape}.")
    names = _names(table)
    attributes = getattr(table, "attrs", {})
    named = names is not None and attributes.get("named", True)
    names = names or [f"{stem}{position}" for position in range(table.shape[1])]
    _refuse_duplicates(names, names)
    levels: list[tuple[str, ...]] = [()] * len(names)
    if categories and isinstance(table, pd.DataFrame):
        levels = [_levels(column, name) for (_, column), name in zip(table.items(), names, strict=True)]
    values = np.require(_values(table, names, levels), requirements=["C", "W"])
    low, high = ranges(Rows.unscaled(values, values[:, :0], np.broadcast_to(1.0, len(values)), threads))
    if not np.isfinite([low, high]).all():
        _require_finite(values, table, names)
    some = np.sort(values[:: -(-len(values) // _TYPICAL_ROWS)], axis=0)
    units = attributes.get("units", {})
    variables = []
    for j, name in enumerate(names):
        typical = np.bincount(values[:, j].astype(int)).argmax() if levels[j] else some[len(some) // 2, j]
        unit = str(units.get(name) or "")
        variables.append(Variable(name, float(low[j]), float(high[j]), float(typical), unit, levels[j]))
    return Coded(values, tuple(variables), named)


def apply_coding(data: Any, variables: Sequence[Variable], named: bool, owner: str = "the model") -> Array:
    """New data, coded as the training data was. Columns are found by name where both have names."""
    table = as_columns(data)
    wanted, present = [variable.name for variable in variables], _names(table)
    if isinstance(table, pd.DataFrame) and present is not None and present != wanted:
        missing = [name for name in wanted if name not in present]
        if not missing:
            _refuse_duplicates(wanted, present)
            table = table.iloc[:, [present.index(name) for name in wanted]]
        elif named and table.attrs.get("named", True):
            raise DataError(f"The data has no column {listed(missing)}. Its columns are {listed(present)}.")
    if table.shape[1] != len(wanted):
        raise DataError(
            f"X has {table.shape[1]} features, but {owner} is expecting {len(wanted)} features as input: "
            f"{listed(wanted)}."
        )
    values = _values(table, wanted, [variable.levels for variable in variables])
    _require_finite(values, table, wanted)
    return values


def position_of(column: str | int, variables: Sequence[Variable], option: str) -> int:
    names = [variable.name for variable in variables]
    if isinstance(column, str) and column in names:
        return names.index(column)
    # Figures and sentences call "speed [rpm]" just "speed".
    bare = [name.rpartition(" [")[0] if name.endswith("]") else "" for name in names]
    if isinstance(column, str) and column and bare.count(column) == 1:
        return bare.index(column)
    if isinstance(column, Integral) and not isinstance(column, bool) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    raise DataError(
        f"{option}: {column!r} is neither one of {listed(names)} nor a position from 0 to {len(names) - 1}."
    )


def listed(names: Sequence[str], most: int = 12) -> str:
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def label(value: object) -> str:
    """A level's name. 3 and 3.0 are one level, since a missing value turns a column of one into the other."""
    return str(int(value)) if isinstance(value, float | np.floating) and float(value).is_integer() else str(value)


def _names(table: pd.DataFrame | Array) -> list[str] | None:
    if not isinstance(table, pd.DataFrame) or all(isinstance(name, Integral) for name in table.columns):
        return None
    return [str(name) for name in table.columns]


def _refuse_duplicates(wanted: Sequence[str], present: list[str]) -> None:
    if len(set(present)) < len(present):
        for name in wanted:
            if present.count(name) > 1:
                raise DataError(f"More than one column is called {name!r}. Give them different names.")


def _levels(column: pd.Series, name: str) -> tuple[str, ...]:
    """Empty for a column of numbers, or of numbers with stray words, which are refused when it is read."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        found = [label(level) for level in column.cat.remove_unused_categories().cat.categories]
    elif column.dtype.kind in "OU" and pd.to_numeric(column, errors="coerce").count() < column.count() / 2:
        found = sorted(label(level) for level in column.dropna().unique())
        if len(found) > max(2, len(column) // 2):
            raise DataError(
                f"Column {name!r} holds text, such as {found[0]!r}, that hardly repeats. "
                'Leave it out or, if it is a category, say so with astype("category").'
            )
    else:
        return ()
    if len(found) > MAX_LEVELS:
        raise DataError(f"Column {name!r} has {len(found):,} levels, and a category may have {MAX_LEVELS}.")
    return tuple(dict.fromkeys(found))


def _values(table: pd.DataFrame | Array, names: Sequence[str], levels: Sequence[tuple[str, ...]]) -> Array:
    if isinstance(table, np.ndarray) and not any(levels):
        values = table
    else:
        frame = pd.DataFrame(table) if isinstance(table, np.ndarray) else table
        if not any(levels) and all(isinstance(kind, np.dtype) and kind.kind in "biuf" for kind in frame.dtypes):
            values = frame.to_numpy(dtype=float)
        else:
            values = np.empty(frame.shape)
            for j, (_, column) in enumerate(frame.items()):
                values[:, j] = _codes(column, names[j], levels[j]) if levels[j] else _numbers(column, names[j])
    return values


def _require_finite(values: Array, table: pd.DataFrame | Array, names: Sequence[str]) -> None:
    if not np.isfinite(values).all():
        row, j = np.argwhere(~np.isfinite(values))[0]
        what = "a missing value (NaN)" if np.isnan(values[row, j]) else "infinity"
        where = table.index[row] if isinstance(table, pd.DataFrame) else row
        raise DataError(f"Column {names[j]!r} holds {what} in row {where}.")


def _codes(column: pd.Series, name: str, levels: tuple[str, ...]) -> Array:
    positions, found = pd.factorize(column)
    labels = [label(level) for level in found]
    for position, level in enumerate(labels):
        if level not in levels:
            raise DataError(
                f"Column {name!r} holds {level!r} in row {column.index[np.argmax(positions == position)]}, "
                f"a level that the training data did not have. Its levels were {listed(levels)}."
            )
    # A missing value has position −1.
    return np.array([*map(levels.index, labels), np.nan])[positions]


def _numbers(column: pd.Series, name: str) -> Array:
    if column.dtype.kind in "mM":
        raise DataError(f"Column {name!r} holds times. Leave it out, or turn it into numbers such as seconds.")
    if column.dtype.kind == "c":
        raise DataError(f"Complex data not supported: column {name!r}.")
    if column.dtype.kind in "biuf":
        return column.to_numpy(dtype=float, na_value=np.nan)
    values = np.full(len(column), np.nan)
    cells = column.to_numpy(dtype=object)
    for row in np.flatnonzero(column.notna()):
        try:
            values[row] = float(cells[row])
        except ValueError:
            raise DataError(
                f"Column {name!r} holds the text {str(cells[row])!r} in row {column.index[row]}, not a number."
            ) from None
        except TypeError as error:
            raise _WrongTypeError(f"Column {name!r}, row {column.index[row]}: {error}") from None
    return values
