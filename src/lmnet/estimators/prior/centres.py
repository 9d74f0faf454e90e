"""The user's centres and widths as Gaussians in a task's features."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from lmnet.errors import DataError
from lmnet.estimators.coding import position_of
from lmnet.estimators.prior.boxes import code_of, features_of
from lmnet.network import Variable
from lmnet.network.arrays import Array, Indices
from lmnet.structure.task import Task


def given_centres(
    centres: Any, widths: Any, schedule: Any, task: Task, inputs: Sequence[Variable]
) -> tuple[Indices, Array, Array | None]:
    """The scheduling features, the centres in them, and the metrics if there are widths."""
    table = _table(centres, schedule, len(inputs))
    columns = [position_of(column, inputs, "partition") for column in table]
    X = np.zeros((len(table), task.input_map.n_inputs))
    for column, (_, values) in zip(columns, table.items(), strict=True):
        variable = inputs[column]
        if variable.levels:
            X[:, column] = [code_of(level, variable, "partition") for level in values]
        else:
            X[:, column] = pd.to_numeric(values, errors="coerce")
        if variable.low < variable.high and column not in task.input_map.sources[task.schedule]:
            raise DataError(f"partition: {variable.name!r} has centres, and is not in schedule.")
    if not np.isfinite(X).all():
        centre, column = np.argwhere(~np.isfinite(X))[0]
        raise DataError(f"partition: centre {centre} has no finite number for {inputs[column].name!r}.")
    features = np.flatnonzero(np.isin(task.input_map.sources, columns))
    places = features_of(X, task)[:, features]
    if widths is None:
        return features, places, None
    order = [columns.index(source) for source in task.input_map.sources[features]]
    return features, places, _metrics(widths, table.shape, order, task.input_map.scale[features])


def _table(centres: Any, schedule: Any, width: int) -> pd.DataFrame:
    try:
        table = pd.DataFrame(centres)
    except TypeError, ValueError:
        table = pd.DataFrame()
    if table.empty:
        raise DataError(f"partition={centres!r} must be 'kmeans', 'lattice', a table of centres or a list of regimes.")
    if isinstance(centres, pd.DataFrame | Mapping):
        return table
    columns = list(range(width) if schedule is None else [schedule] if np.ndim(schedule) == 0 else schedule)
    if table.shape[1] != len(columns):
        raise DataError(f"partition has {table.shape[1]} columns, and there are {len(columns)} scheduling variables.")
    return table.set_axis(pd.Index(columns, dtype=object), axis=1)


def _metrics(widths: Any, shape: tuple[int, int], order: list[int], scales: Array) -> Array:
    count, size = shape
    try:
        widths = np.asarray(widths, dtype=float)
        if widths.ndim == 3:
            covariances = np.broadcast_to(widths, (count, size, size))[:, order][:, :, order]
            if np.isfinite(covariances).all():
                return np.linalg.inv(np.linalg.cholesky(covariances * np.outer(scales, scales)))
        elif np.isfinite(widths).all() and (widths > 0).all():
            return 1 / np.abs(np.broadcast_to(widths.reshape(-1, 1) if size == 1 else widths, shape)[:, order] * scales)
    except TypeError, ValueError:
        pass
    raise DataError(
        f"widths must be positive standard deviations that broadcast to the centres' shape {shape}, "
        f"or positive definite covariances of shape {(count, size, size)}."
    )
