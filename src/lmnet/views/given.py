"""What users hand to a view: a result, a fitted estimator, a plain model or the path of a model file."""

import os
from pathlib import Path
from typing import Any

from lmnet.dynamics import DynamicModel
from lmnet.errors import DataError
from lmnet.estimators.result import Result
from lmnet.files.model_file import read_model
from lmnet.network import Model
from lmnet.views.subject import Column, Subject, subjects_of


def named_model(given: Any) -> tuple[str, Model | DynamicModel]:
    """Of a result, the recommended model."""
    if isinstance(given, Result):
        return given.best_name, given.best.model_
    if isinstance(given, str | os.PathLike):
        name, model = Path(given).name, read_model(Path(given).expanduser())
    else:
        name, model = "the model", given.model_ if hasattr(given, "from_model") else given
    if not isinstance(model, Model | DynamicModel):
        raise DataError(f"Give a fitted lmnet model, a result or a model file, not a {type(model).__name__}.")
    return name, model


def subjects(given: Any, data: Any, y: Any, output: Column, readable: bool = False) -> list[Subject]:
    """The model with the data given or, for a result without, with each of its sets of rows, training rows first.

    With `readable`, a result gives its best single model in place of a committee.
    """
    name, model = named_model(given)
    if not isinstance(model, Model):
        raise DataError("This figure is for static models. For a dynamic one, start with lmnet.plot.simulation.")
    if y is not None and data is None:
        raise DataError("y needs the inputs too: give (model, X, y).")
    if isinstance(given, Result):
        name = (readable and given.best_single_name) or name
        model = given.models[name].model_
        if data is None:
            return list(subjects_of(given, name, output).values())
        if isinstance(data, str) and data in ("training", "held-out", "validation", "test"):
            sets = subjects_of(given, name, output)
            if data not in sets:
                raise DataError(f"The result has no {data} rows, only {' and '.join(sets)} rows.")
            return [sets[data]]
    return [Subject.of(name, model, output, data if y is None else (data, y))]
