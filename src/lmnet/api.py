"""The top-level functions that join files to estimators."""

import os
from collections.abc import Callable, Mapping
from typing import Any

import lmnet
from lmnet.errors import DataError, ModelFileError
from lmnet.files.model_file import read_model, write_model


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Writes a fitted model to one file, which is either whole or as it was before."""
    if not hasattr(model, "from_model"):
        raise DataError(f"save takes a fitted lmnet model, such as result.best, and not a {type(model).__name__}.")
    write_model(model.model_, path)


def load(path: str | os.PathLike[str], functions: Mapping[str, Callable[..., Any]] | None = None) -> Any:
    """The fitted model that was saved. Loading runs no code from the file.

    `functions` supplies the user's own code, if the model has any, by the names that it was saved under.
    """
    model = read_model(path, functions)
    method = getattr(model, "method", None)
    if not isinstance(method, str):
        raise ModelFileError(f"{path} is damaged: it holds no model.")
    kind: Any = getattr(lmnet, method) if method in lmnet.__all__ else None
    if not hasattr(kind, "from_model"):
        raise ModelFileError(f"{path} holds a model of the kind {method!r}, which needs a newer lmnet.")
    try:
        return kind.from_model(model)
    except (AttributeError, TypeError) as error:
        raise ModelFileError(f"{path} is damaged: what it holds is not a {method} ({error}).") from error
