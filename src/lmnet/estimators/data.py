"""Checked training data, and the folds that it is cut into."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError, UnsuitableError
from lmnet.estimation.rows import Rows
from lmnet.estimators.coding import apply_coding, learn_coding
from lmnet.network import Variable
from lmnet.network.arrays import Array, Indices

FOLDS, _FEW_ROWS = 8, 500


@dataclass(frozen=True, eq=False)
class Data:
    """Finite numbers in the user's units. Rows of zero weight are gone."""

    X: Array
    Y: Array  # (rows, outputs)
    weights: Array
    positions: Indices  # Where each row stood in what the user gave.
    groups: Indices | None
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    named_inputs: bool
    output_columns: bool
    given_rows: int
    whole: Rows | None = None  # All rows, unscaled, if they are on Dask. The arrays above are then a sample of them.
    _folds: dict[tuple[int, int], Indices] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, threads: int = 1) -> Data:
        inputs = learn_coding(X, "x", threads=threads)
        targets, output_columns = target_table(y, "y")
        outputs = learn_coding(targets, "y", categories=False, threads=threads)
        count = len(inputs.values)
        _require_length(outputs.values, count, "y")
        weights = np.ones(count) if sample_weight is None else _weights(sample_weight, count)
        codes = None if groups is None else _group_codes(groups, count)
        rows = (inputs.values, outputs.values, weights, np.arange(count), codes)
        data = cls(*rows, inputs.variables, outputs.variables, inputs.named, output_columns, count)
        return data if weights.all() else data.take(np.flatnonzero(weights))._with_ranges()

    def __len__(self) -> int:
        return len(self.X)

    @property
    def all_rows(self) -> int:
        """The number of rows, those on Dask included."""
        return len(self.X) if self.whole is None else self.whole.count

    @property
    def usual_folds(self) -> int:
        """On few rows each one is missed, models differ more by chance, and a fit costs little."""
        return 2 * FOLDS if len(self) < _FEW_ROWS else FOLDS

    def like(self, X: Any, y: Any) -> Data:
        """Other rows of the same columns, such as validation data."""
        X = np.ascontiguousarray(apply_coding(X, self.inputs, self.named_inputs))
        targets, _ = target_table(y, self.outputs[0].name)
        if np.shape(targets)[1] < len(self.outputs):
            raise DataError(f"y has {np.shape(targets)[1]} columns, and the model has {len(self.outputs)} outputs.")
        Y = apply_coding(targets, self.outputs, named=len(self.outputs) > 1)
        _require_length(Y, len(X), "y")
        if not len(X):
            raise DataError("The validation or test data has no rows.")
        rows = np.arange(len(X))
        parts: dict[str, Any] = {"weights": np.ones(len(X)), "positions": rows, "groups": None, "whole": None}
        return replace(self, X=X, Y=Y, given_rows=len(X), **parts)

    def take(self, rows: Indices) -> Data:
        groups = None if self.groups is None else self.groups[rows]
        parts = {name: getattr(self, name)[rows] for name in ("X", "Y", "weights", "positions")}
        return replace(self, groups=groups, whole=None, **parts)

    def folds(self, count: int, seed: int) -> Indices:
        """Each row's fold, from 0. There are fewer than `count` if the rows or groups do not suffice.

        Groups stay whole, and so do copies of a row. Every fold spans the first target's range. The folds depend
        neither on units nor on the order of the rows.
        """
        if (count, seed) not in self._folds:
            self._folds[count, seed] = self._dealt(count, seed)
        return self._folds[count, seed]

    def _dealt(self, count: int, seed: int) -> Indices:
        units = self.groups
        if units is None:
            columns = pd.DataFrame(dict(enumerate([*self.X.T, *self.Y.T])), copy=False)
            units = pd.util.hash_pandas_object(columns, index=False)
        units, distinct = pd.factorize(units)
        if len(distinct) < 2 and self.groups is not None:
            raise UnsuitableError("Whole groups cannot be held out, because all rows are in one group.")
        weight = np.bincount(units, self.weights)
        remoteness = sum((j + 1) * np.abs(_centred(column)) for j, column in enumerate(self.X.T))
        keys = (remoteness, _centred(self.Y[:, 0]))
        order = np.lexsort([np.round(np.bincount(units, self.weights * key) / weight, 7) for key in keys])
        count = min(count, len(order))
        hands = np.tile(np.arange(count), (-(-len(order) // count), 1))
        folds = np.empty(len(order), np.int64)
        folds[order] = np.random.default_rng(seed).permuted(hands, axis=1).ravel()[: len(order)]
        return folds[units]

    def _with_ranges(self) -> Data:
        def narrowed(variables: tuple[Variable, ...], values: Array) -> tuple[Variable, ...]:
            ranges = zip(variables, values.min(axis=0).tolist(), values.max(axis=0).tolist(), strict=True)
            return tuple(replace(one, low=a, high=b, typical=min(max(one.typical, a), b)) for one, a, b in ranges)

        return replace(self, inputs=narrowed(self.inputs, self.X), outputs=narrowed(self.outputs, self.Y))


def _centred(column: Array) -> Array:
    low, high = column.min() / 2, column.max() / 2
    return (column - (low + high)) / ((high - low) or 1.0)


def target_table(y: Any, name: str) -> tuple[Any, bool]:
    """The target with columns, and whether it came with them."""
    if y is None:
        raise DataError("Fitting requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series):
        return y.to_frame(y.name if isinstance(y.name, str) else name), False
    if hasattr(y, "columns"):
        return y, True
    y = np.ma.filled(y.astype(float), np.nan) if np.ma.isMaskedArray(y) else np.asarray(y)
    return (pd.DataFrame(y, columns=[name]), False) if y.ndim == 1 else (y, True)


def _require_length(values: Any, count: int, name: str) -> None:
    if len(values) != count:
        raise DataError(f"X has {count} rows, but {name} has {len(values)}.")


def checked_weights(sample_weight: Any, count: int, first_row: int = 0) -> Array:
    try:
        weights = np.array(sample_weight, dtype=float)
    except (TypeError, ValueError) as error:
        raise DataError(f"sample_weight must hold numbers ({error}).") from None
    weights = np.full(count, weights) if weights.ndim == 0 else weights
    if weights.shape != (count,):
        raise DataError(f"sample_weight has shape {weights.shape}, but X has {count} rows.")
    usable = np.isfinite(weights) & (weights >= 0)
    if not usable.all():
        value, row = weights[np.argmin(usable)], first_row + np.argmin(usable)
        raise DataError(f"sample_weight is {value} in row {row}; a weight must be finite and not negative.")
    return weights


def _weights(sample_weight: Any, count: int) -> Array:
    """Whole numbers count as repeats. Others say only how the rows compare, and are scaled to a mean of one."""
    weights = checked_weights(sample_weight, count)
    if not weights.any():
        raise DataError("Every sample weight is zero.")
    return weights if (weights == np.round(weights)).all() else weights / weights[weights > 0].mean()


def _group_codes(groups: Any, count: int) -> Indices:
    if np.ndim(groups) != 1:
        raise DataError("groups must hold one label for each row.")
    _require_length(groups, count, "groups")
    codes = pd.factorize(pd.Series(groups))[0]
    if codes.min() < 0:
        raise DataError(f"groups has a missing value in row {np.argmin(codes)}.")
    return codes.astype(np.int64)
