"""Lazy predictions for Dask arrays and DataFrames."""

from typing import Any

import pandas as pd

from lmnet.errors import DataError
from lmnet.estimators.coding import apply_coding
from lmnet.network import Model
from lmnet.network.arrays import Array


def predict_on_dask(model: Model, X: Any, owner: str) -> Any:
    """An array for an array, and a Series or DataFrame with the same index for a DataFrame."""
    if X.ndim != 2:
        raise DataError(f"X must have rows and columns, but it has {X.ndim} dimensions.")
    predictor = _Predictor(model, owner)
    if hasattr(X, "map_partitions"):
        # Predicting no rows shows a missing column now, and not when the result is computed.
        return X.map_partitions(predictor.frame, meta=predictor.frame(pd.DataFrame(columns=X.columns, dtype=float)))
    X = X.rechunk({1: -1})
    shape = {"chunks": (X.chunks[0], (len(model.outputs),))} if model.output_columns else {"drop_axis": 1}
    return X.map_blocks(predictor.array, meta=predictor.array(pd.DataFrame(columns=range(X.shape[1]))), **shape)


class _Predictor:
    def __init__(self, model: Model, owner: str) -> None:
        # Only what predictions need travels to the workers.
        self._networks = [output.network for output in model.outputs]
        self._names = [output.variable.name for output in model.outputs]
        self._coding, self._columns = (model.inputs, model.named_inputs, owner), model.output_columns

    def array(self, X: Any) -> Array:
        predictions = self.frame(pd.DataFrame(X, copy=False))
        return predictions.to_numpy(copy=True)

    def frame(self, X: pd.DataFrame) -> pd.DataFrame | pd.Series:
        coded = apply_coding(X, *self._coding)
        columns = {name: one.predict(coded)[:, 0] for name, one in zip(self._names, self._networks, strict=True)}
        table = pd.DataFrame(columns, index=X.index)
        return table if self._columns else table[self._names[0]]
