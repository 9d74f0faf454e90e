"""Calling the user's functions, and checking what they return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import least_squares

from lmnet.errors import DataError
from lmnet.estimators.prior.kinds import (
    BasisModel,
    Coded,
    NonlinearModel,
)
from lmnet.network import Variable
from lmnet.network.arrays import Array


@dataclass(frozen=True, eq=False)
class UserCode:
    """One of the user's models, as the `function(X, parameters)` that a network calls."""

    name: str
    model: Coded
    inputs: Sequence[Variable]
    named: bool

    def __call__(self, X: Array, parameters: Array) -> Array:
        if isinstance(self.model, NonlinearModel):
            return self._checked(self.model.function(self._table(X), parameters.copy()), len(X))[:, 0]
        return self.columns(X) @ parameters if isinstance(self.model, BasisModel) else self.columns(X)[:, 0]

    def columns(self, X: Array) -> Array:
        return self._checked(self.model.function(self._table(X)), len(X))

    def finite(self, values: Array, rows: str) -> Array:
        if not np.isfinite(values).all():
            row = np.argwhere(~np.isfinite(values))[0, 0]
            raise DataError(
                f"Your function {self.name!r} gives NaN or infinity in {rows} row {row}. "
                "Regimes overlap, so it must be finite on every row."
            )
        return values

    def fitted(self, X: Array, y: Array, weights: Array) -> Array:
        """The parameters of a nonlinear model."""
        assert isinstance(self.model, NonlinearModel)
        start = np.array(self.model.start, dtype=float).ravel()
        if len(y) < len(start):
            raise DataError(f"The regime of {self.name!r} has fewer rows ({len(y)}) than parameters ({len(start)}).")
        if self.model.optimiser is None:
            if not np.isfinite(self(X, start)).all():
                raise DataError(f"Your function {self.name!r} gives NaN or infinity at its start, {start.tolist()}.")
            roots = np.sqrt(weights) / (np.abs(y).max() or 1.0)
            return least_squares(lambda trial: roots * (self(X, trial) - y), start, x_scale="jac").x
        found = np.array(self.model.optimiser(self._table(X), y, weights, start), dtype=float).ravel()
        if found.shape != start.shape or not np.isfinite(found).all():
            raise DataError(f"The optimiser of {self.name!r} must return {len(start)} finite parameters, not {found}.")
        return found

    def _table(self, X: Array) -> Any:
        """A copy, so that the function cannot change the rows."""
        if not self.named:
            return X.copy()
        table = pd.DataFrame(X, columns=[variable.name for variable in self.inputs], copy=True)
        for variable, values in zip(self.inputs, X.T, strict=True):
            if variable.levels:
                table[variable.name] = np.array(variable.levels, dtype=object)[values.round().astype(int)]
        return table

    def _checked(self, result: Any, rows: int) -> Array:
        """(rows, columns). A list or tuple holds the columns, and a single number stands for a whole one."""
        several = isinstance(self.model, BasisModel)
        parts = result if several and isinstance(result, list | tuple) else [result]
        arrays = [np.full(rows, part, float) if np.ndim(part) == 0 else np.asarray(part, float) for part in parts]
        if arrays and all(len(array) == rows and array.ndim <= 2 for array in arrays):
            values = np.column_stack(arrays)
            if several or values.shape[1] == 1:
                return values
        wanted = "columns of that length" if several else "one value for each"
        shapes = ", ".join(str(array.shape) for array in arrays)
        raise DataError(f"Your function {self.name!r} got {rows} rows and must return {wanted}, not shape {shapes}.")
