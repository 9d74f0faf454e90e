"""What every static estimator shares: `fit`, and the questions to the `Model` that it wraps."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.exceptions import NotFittedError

from lmnet.analysis.importance import importances
from lmnet.analysis.local_models import local_model_table
from lmnet.analysis.regimes import with_regimes
from lmnet.errors import DataError
from lmnet.estimators.cluster.data import data_on_dask
from lmnet.estimators.cluster.predict import predict_on_dask
from lmnet.estimators.coding import apply_coding, listed, plain_numbers, position_of
from lmnet.estimators.data import Data
from lmnet.estimators.display import Displayed
from lmnet.estimators.job import Job
from lmnet.estimators.options import Columns, columns_option, count_option, deadline_of, plain, seed_of
from lmnet.estimators.parallel import (
    Callback,
    Cancellation,
    in_parallel,
    in_this_process,
    is_dask,
    thread_count,
)
from lmnet.estimators.process import set_up_for_fits
from lmnet.estimators.trust import Trusted, with_trust
from lmnet.estimators.updating import Updating
from lmnet.network import Growth, Model, Network, Output
from lmnet.network.arrays import Array
from lmnet.structure.task import Task

_FEW_ROWS = 4096


class BaseRegressor(Displayed, Trusted, Updating, MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A subclass writes `__init__` and `_grow`. Shared options that its `__init__` lacks have these values."""

    max_models: int | None = None
    schedule: Columns = None
    regressors: Columns = None
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: int = 0

    _model: Model | None = None
    _direct: Network | None = None

    def _grow(self, task: Task, job: Job) -> Growth | Sequence[Growth]:
        """One output's growth, or one for each member. Outputs may grow at once, so it must not change `self`."""
        raise NotImplementedError

    def _finish(self, model: Model, job: Job) -> Model:
        """The model with what it keeps of the training data. A subclass sets further fitted attributes here."""
        return with_regimes(model, job.data.X, job.data.weights)

    def _saved_options(self) -> dict[str, Any]:
        """The options as a model file holds them, and as `__init__` gets them on loading."""
        return plain(self.get_params(deep=False))

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, validation: Any = None, groups: Any = None) -> Self:
        """Fits a network to each column of y.

        `validation=(X, y)` chooses the size by the error on those rows. `groups` labels each row's sweep or run,
        and whatever is held out is then whole groups.
        """
        deadline = deadline_of(self.time_limit)
        checked = data_on_dask if is_dask(X) else partial(Data.of, threads=thread_count(self.n_jobs))
        data = checked(X, y, sample_weight, groups)
        if validation is not None and not (isinstance(validation, tuple | list) and len(validation) == 2):
            raise DataError("validation must be a pair (X, y).")
        return self._fit(data, None if validation is None else data.like(*validation), deadline)

    def _fit(
        self,
        data: Data,
        validation: Data | None,
        deadline: float,
        progress: Callable[[int], None] | None = None,
        threads: int | None = None,
    ) -> Self:
        def report(size: int) -> None:
            cancellation.check()
            if progress is not None:
                progress(size)
            if self.verbose:
                print(f"{type(self).__name__}: {size} local model{'s' * (size != 1)}", file=sys.stderr)

        job = Job(
            data,
            validation,
            seed_of(self.random_state),
            threads or thread_count(self.n_jobs),
            columns_option("schedule", self.schedule, data.inputs),
            columns_option("regressors", self.regressors, data.inputs),
            count_option("max_models", self.max_models),
            deadline,
            Callback(report),
        )
        options = self._saved_options()
        if options.get("random_state") is not None:
            options["random_state"] = job.seed
        # A user's subclass is saved as the class of ours that it extends.
        method = next(kind.__name__ for kind in type(self).__mro__ if kind.__module__.startswith("lmnet."))
        with set_up_for_fits(), in_this_process(data.whole is not None), Cancellation() as cancellation:
            outputs = tuple(in_parallel(self._fit_output, job.for_outputs(), job.threads))
            model = Model(data.inputs, outputs, method, options, data.named_inputs, data.output_columns)
            self.model_ = with_trust(self._finish(model, job), job)
        return self

    def _fit_output(self, job: Job) -> Output:
        task = job.task()
        grown = self._grow(task, job)
        growths = (grown,) if isinstance(grown, Growth) else tuple(grown)
        network = task.network(*(growth.stage.member for growth in growths))
        # One member is evaluated about as soon as a thread is started.
        shares = importances(network, job.data.X, job.data.weights, min(job.threads, len(growths)))
        return Output(job.data.outputs[job.output], network, growths, shares)

    @classmethod
    def from_model(cls, model: Model) -> Self:
        """The fitted estimator that wraps a model."""
        known = cls._get_param_names()
        estimator = cls(**{name: value for name, value in model.options.items() if name in known})
        estimator.model_ = model
        return estimator

    @property
    def model_(self) -> Model:
        """The fitted model as plain data."""
        return self._live if self._updater is None else self._updater.plain()

    @model_.setter
    def model_(self, model: Model) -> None:
        network = model.outputs[0].network
        # The kernel checks the columns that it reads, so an array needs no other check if it reads them all.
        read = {source for member in network.members for source in member.input_map.sources.tolist()}
        simple = len(model.outputs) == 1 and not model.output_columns and not any(one.levels for one in model.inputs)
        self._model, self._direct = model, network if simple and len(read) == network.n_inputs else None
        self._updater = None

    @property
    def _live(self) -> Model:
        """For predictions only: after `update`, its coefficients are current in their packed form alone."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    @property
    def n_features_in_(self) -> int:
        return len(self.model_.inputs)

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if not self.model_.named_inputs:
            raise AttributeError("The training data had no column names.")
        return np.array([variable.name for variable in self.model_.inputs], dtype=object)

    @property
    def n_local_models_(self) -> int:
        """Counted over all outputs and members."""
        return sum(output.network.n_local_models for output in self.model_.outputs)

    @property
    def feature_importances_(self) -> Array:
        """Each input's share of the model's variation, averaged over the outputs. Zero for one that it ignores."""
        shares = np.array([output.importances for output in self.model_.outputs])
        return shares.sum(axis=0) / max(shares.any(axis=1).sum(), 1)

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """(rows,), or (rows, outputs) if y had columns. `return_std` adds a new measurement's standard deviation."""
        if return_std:
            return self._with_deviation(X)
        network = self._direct
        if network is not None and (values := plain_numbers(X, self._live.inputs)) is not None:
            try:
                return network.predict(values, 1 if len(values) < _FEW_ROWS else thread_count(self.n_jobs)).ravel()
            except DataError:
                pass  # The checks below name the cause.
        if is_dask(X):
            return predict_on_dask(self.model_, X, type(self).__name__)
        X = self.encode(X)
        predictions = self._live.predict(X, thread_count(self.n_jobs))
        return predictions if self._live.output_columns else predictions.ravel()

    def jacobian(self, X: Any) -> Array:
        """The exact slopes: (rows, inputs), or (rows, outputs, inputs) if y had columns. Zero for a category."""
        slopes = self.model_.jacobian(self.encode(X))
        return slopes if self.model_.output_columns else slopes[:, 0]

    def validity(self, X: Any) -> Array:
        """(rows, local models), in the order of `local_models()`."""
        first, *others = self.model_.outputs
        if others:
            names = listed([output.variable.name for output in self.model_.outputs])
            raise DataError(f"Each output has its own regimes. Ask model.output(name) for one of {names}.")
        return first.network.validity(self.encode(X))

    def encode(self, X: Any) -> Array:
        """X as `model_` takes it: checked, in the order of training, and with each category as its code."""
        return apply_coding(X, self._live.inputs, self._live.named_inputs, type(self).__name__)

    def local_models(self) -> pd.DataFrame:
        """A row for each local model: where it holds, and its coefficients in the user's units."""
        return local_model_table(self.model_)

    def output(self, name: str | int) -> Self:
        """The model of one output, by name or position."""
        outputs = self.model_.outputs
        chosen = outputs[position_of(name, [output.variable for output in outputs], "output")]
        return self._wrapping(replace(self.model_, outputs=(chosen,), output_columns=False))

    def at_size(self, size: int) -> Self:
        """The last stage of growth with at most this many local models, in each output and member."""
        return self._wrapping(self.model_.at_size(size))

    def _wrapping(self, model: Model) -> Self:
        estimator = type(self)(**self.get_params(deep=False))
        estimator.model_ = model
        return estimator
