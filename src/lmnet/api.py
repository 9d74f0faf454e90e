"""The top-level functions that join files to estimators."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import lmnet
from lmnet.errors import DataError, ModelFileError
from lmnet.estimators.data import Data
from lmnet.estimators.options import deadline_of
from lmnet.estimators.parallel import is_dask
from lmnet.estimators.result import Result
from lmnet.estimators.runner import Progress
from lmnet.estimators.training import compare_methods
from lmnet.files.columns import Choice
from lmnet.files.model_file import read_model, write_model
from lmnet.files.pieces import is_folder, open_folder, read_pieces
from lmnet.files.samples import Samples, read_samples


def train(
    data: Any,
    validation: Any = None,
    test: Any = None,
    target: Choice = None,
    inputs: Choice = None,
    groups: Any = None,
    max_models: int | None = None,
    *,
    methods: str | Iterable[str] | None = None,
    criterion: str = "held_out",
    time_limit: float | None = None,
    random_state: Any = 0,
    n_jobs: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Fits every method that suits a table, compares them, and recommends one as `result.best`.

    Args:
        data: A file, a folder of Parquet files, or a DataFrame or array, in memory or on Dask.
            Rows with missing values are left out.
        validation: Rows that choose each model's size and the recommendation, in place of cross-validation.
        test: Rows whose error is reported. They affect no choice.
        target: One column or several, by name or position. The last column if left out.
        inputs: The other measurements and categories if left out.
        groups: The column that names each row's sweep or run, or those labels. What is held out is whole groups.
        max_models: The most local models in a network, or in each member of a committee.
        methods: The names of the methods to run, on all rows and whatever they cost.
        criterion: "held_out" recommends by the error on unseen rows, and "aicc" by the corrected Akaike criterion.
        time_limit: Seconds, after which the best model so far is returned.
        random_state: The seed of the folds. It fixes the result whatever `n_jobs` is, unless time runs out.
        n_jobs: The number of threads. Every core if left out.
        progress: Called with what is being done, the fits finished and the fits planned so far, from any thread.
    """
    deadline = deadline_of(time_limit)
    training, samples = _read(data, {"validation": validation, "test": test}, target, inputs, groups)
    training = replace(training, output_columns=len(training.outputs) > 1)

    def coded(role: str) -> Data | None:
        try:
            return training.like(*samples.tables[role]) if role in samples.tables else None
        except DataError as error:
            raise DataError(f"In the {role} data: {error}") from None

    result = compare_methods(
        training,
        coded("validation"),
        coded("test"),
        methods=methods,
        criterion=criterion,
        max_models=max_models,
        deadline=deadline,
        random_state=random_state,
        n_jobs=n_jobs,
        progress=progress,
    )
    return replace(result, notes=[*samples.notes, *result.notes], data=samples.tables, data_notes=samples.notes)


def _read(data: Any, others: dict[str, Any], target: Choice, inputs: Choice, groups: Any) -> tuple[Data, Samples]:
    others = {role: other.compute() if is_dask(other) else other for role, other in others.items()}
    folder = is_folder(data)
    data = open_folder(data) if folder else data
    if is_dask(data) or (folder and isinstance(data, list)):
        return read_pieces(data, others, target, inputs, groups)
    samples = read_samples(data, others, target, inputs, groups)
    training = Data.of(*samples.tables["training"], groups=samples.groups)
    return replace(training, positions=samples.complete.nonzero()[0], given_rows=len(samples.complete)), samples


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
