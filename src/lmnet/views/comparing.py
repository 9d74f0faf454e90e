"""The figures that take a whole result."""

import numpy as np
import pandas as pd

from lmnet.dynamics import DynamicModel
from lmnet.errors import UnsuitableError
from lmnet.estimators.result import Result
from lmnet.views.chart import Chart
from lmnet.views.dynamic.system import System
from lmnet.views.static import sizes
from lmnet.views.subject import Column, Subject, rows_of
from lmnet.views.text import in_unit


def methods(result: Result, output: Column = 0) -> list[Subject]:
    """Every model, with the recommended one first."""
    return [Subject.of(name, result.models[name].model_, output) for name in _best_first(result)]


def systems(result: Result) -> list[System]:
    return [System(name, result.models[name].model_) for name in _best_first(result)]


def most_telling(result: Result) -> str:
    """The role of the data that says most about new data."""
    return next(role for role in ("test", "validation", "training") if role in result.data)


def errors(result: Result) -> Chart:
    table = result.table
    measured = [one for one in table if one.endswith("_error")]
    names = {one: one.removesuffix("_error").replace("_", " ") for one in measured if table[one].notna().any()}
    return sizes.comparison(table, names, _error_label(result), result.best_name)


def folds(result: Result) -> Chart:
    if result.folds is None or not result.held_out:
        raise UnsuitableError("This result was not cross-validated, so it has no folds.")
    model = result.best.model_
    every = [rows_of(result.data["training"], model, position) for position in range(len(model.outputs))]
    Y, positions = np.column_stack([rows.y for rows in every]), every[0].positions
    spreads = np.where(np.ptp(Y, axis=0) > 0, Y.std(axis=0), 1) if len(every) > 1 else 1.0
    by_method = {}
    for name in _best_first(result):
        if name in result.held_out:
            squares = np.mean(((result.held_out[name][positions] - Y) / spreads) ** 2, axis=1)
            labels = result.folds[positions]
            by_method[name] = np.sqrt(np.bincount(labels, squares) / np.maximum(np.bincount(labels), 1))
    caption = "Each fold's rows are predicted by a model trained on the others. A method stops when it cannot win."
    return sizes.folds(by_method, _error_label(result), caption, result.best_name)


def summary_folds(summary: pd.DataFrame) -> Chart:
    """Of a `cross_validation_summary`."""
    table = summary.drop(["mean", "variance"])
    errors = {f"{kind} error, {rows} rows": values.to_numpy() for (rows, kind), values in table.items()}
    return sizes.folds(
        errors, "absolute error", "Test errors that vary much more than training errors mark too large a model."
    )


def _best_first(result: Result) -> list[str]:
    return sorted(result.models, key=lambda name: name != result.best_name)


def _error_label(result: Result) -> str:
    model = result.best.model_
    first, *others = model.outputs if isinstance(model, DynamicModel) else [one.variable for one in model.outputs]
    return "error, relative to the outputs' spread" if others else in_unit("root mean square error", first)
