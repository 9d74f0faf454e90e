"""The training, validation and test tables of one call of `train`, with the same columns and no missing values."""

import os
from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.files.columns import Choice, choose_columns
from lmnet.files.options import option
from lmnet.files.tables import as_table


class Samples(NamedTuple):
    tables: dict[str, tuple[pd.DataFrame, pd.DataFrame]]  # Inputs and targets, by their role.
    groups: pd.Series | None
    notes: list[str]
    complete: Any = None  # For each row of the user's training table, whether it was kept.


def read_samples(data: Any, others: dict[str, Any], target: Choice, inputs: Choice, groups: Any) -> Samples:
    """`others` gives the validation and test data by role. `groups` is a column, or a label for each row."""
    labels = None if groups is None or isinstance(groups, str | Integral) else groups
    group = groups if labels is None else None
    target, inputs = (list(one) if _is_several(one) else one for one in (target, inputs))  # type: ignore[arg-type]
    table = as_table(data, columns=_only_these(target, inputs, group))
    columns = choose_columns(table, target, inputs, group)
    notes = [*table.attrs["notes"], *columns.notes]
    used = [*columns.inputs, *columns.targets]
    if labels is not None and np.shape(labels) != (len(table),):
        raise DataError(f"groups must name a column, or hold a label for each of the {len(table):,} rows.")
    labels = table[columns.group] if columns.group else None if labels is None else pd.Series(np.asarray(labels))
    complete = _complete_rows(table[used], labels, "training", notes)
    parts = {"training": table if complete.all() else table[complete]}
    for role, other in others.items():
        if other is not None:
            try:
                part = _with_columns(other, table, used, columns.inputs)
            except DataError as error:
                raise DataError(f"In the {role} data: {error}") from None
            parts[role] = part[_complete_rows(part, None, role, notes)]
    tables = {role: (part[columns.inputs], part[columns.targets]) for role, part in parts.items()}
    return Samples(tables, None if labels is None else labels[complete], notes, complete)


def _is_several(choice: Choice) -> bool:
    return isinstance(choice, Iterable) and not isinstance(choice, str)


def _only_these(target: Any, inputs: Any, group: Any) -> list[str] | None:
    """The columns to read, if the user has named them all. What the others hold is then no obstacle."""
    if not target or not inputs:
        return None
    given = [one if _is_several(one) else [one] for one in (target, inputs, group) if one is not None]
    names = [name for part in given for name in part]
    return list(dict.fromkeys(names)) if all(isinstance(name, str) for name in names) else None


def _with_columns(other: Any, training: pd.DataFrame, used: list[str], inputs: list[str]) -> pd.DataFrame:
    """By name if both tables have names, and otherwise by position."""
    if isinstance(other, tuple) and len(other) == 2:
        X, y = (_by_position_or_name(*pair) for pair in zip(other, (inputs, used[len(inputs) :]), strict=True))
        if len(X) != len(y):
            raise DataError(f"X has {len(X):,} rows, but y has {len(y):,}.")
        return pd.concat([X, y.set_axis(X.index)], axis="columns")
    has_names = isinstance(other, str | os.PathLike) or hasattr(other, "columns")
    if has_names and training.attrs["named"]:
        return as_table(other, columns=used, text=[name for name in inputs if training[name].dtype.kind == "O"])
    return _by_position_or_name(other, list(training.columns), used)


def _by_position_or_name(data: Any, names: list[str], used: list[str] | None = None) -> pd.DataFrame:
    table, used = as_table(data), used or names
    if set(used) <= set(table.columns) or (table.attrs["named"] and len(names) > 1 and used is names):
        return as_table(table, columns=used)
    if table.shape[1] != len(names):
        raise DataError(f"There are {table.shape[1]} columns, and the training data has {len(names)}.")
    return table.set_axis(names, axis="columns")[used]


def _complete_rows(table: pd.DataFrame, groups: pd.Series | None, role: str, notes: list[str]) -> Any:
    for name, column in table.items():
        if column.dtype.kind == "f" and (infinite := np.isinf(column.to_numpy(float, na_value=np.nan))).any():
            raise DataError(
                f"Column {name!r} holds infinity in {role} row {infinite.argmax() + 1}, counted from 1. "
                f"Correct it, or count it as missing with {option('missing', str(column.iloc[infinite.argmax()]))}."
            )
    gaps = {repr(name): column.isna().to_numpy() for name, column in table.items()}
    if groups is not None:
        gaps["the group"] = groups.isna().to_numpy()
    incomplete = np.logical_or.reduce(list(gaps.values()))
    if incomplete.any():
        worst = sorted(((int(rows.sum()), name) for name, rows in gaps.items() if rows.any()), reverse=True)
        where = ", ".join(f"{count:,} in {name}" for count, name in worst[:5]) + (", ..." if worst[5:] else "")
        if incomplete.all():
            raise DataError(f"Every {role} row has a missing value ({where}).")
        notes.append(f"Left out {incomplete.sum():,} of {len(table):,} {role} rows with missing values ({where}).")
    return ~incomplete
