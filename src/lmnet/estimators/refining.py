"""`refine`: a fitted tree keeps its splits, and all its gates and local models are improved together."""

from typing import Any

import numpy as np

from lmnet.errors import DataError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.job import Job
from lmnet.estimators.refined import LMNRegressor, in_given_rows
from lmnet.network import Growth, Model, TreePartition
from lmnet.network.arrays import Array
from lmnet.structure.refined.grow import refine_given
from lmnet.structure.task import Task

_KEPT_OPTIONS = ("schedule", "regressors", "random_state", "n_jobs")


def refine(model: BaseRegressor, X: Any, y: Any, sample_weight: Any = None) -> LMNRegressor:
    """An `LMNRegressor` with the splits of a fitted HILOMOT or LHM model, refined on these rows.

    The given model stays as it is.
    """
    given = getattr(model, "model_", None)
    networks = [output.network for output in given.outputs] if isinstance(given, Model) else []
    members = [member for network in networks for member in network.members]
    plain = all(isinstance(one.partition, TreePartition) and not one.user_models for one in members)
    if not networks or len(members) > len(networks) or not plain:
        raise DataError("refine needs one fitted tree without user code, such as a HilomotRegressor's.")
    if any(len(one.input_map.warps) > sum(len(v.levels) for v in model.model_.inputs) for one in members):
        raise DataError("This model has learned warps, so it is refined already.")
    model.encode(X)
    options = {name: value for name, value in model.get_params().items() if name in _KEPT_OPTIONS}
    refiner = _Refiner(local=_local_models(model.model_), **options)
    refiner.given = model.model_
    return LMNRegressor.from_model(refiner.fit(_in_order(X, model.model_), y, sample_weight).model_)


class _Refiner(LMNRegressor):
    given: Model

    def _grow(self, task: Task, job: Job) -> Growth:
        if len(job.data.outputs) != len(self.given.outputs):
            raise DataError(f"y has {len(job.data.outputs)} columns, and the model {len(self.given.outputs)} outputs.")
        for own, given in zip(job.data.inputs, self.given.inputs, strict=True):
            if own.levels != given.levels:
                raise DataError(f"The category {own.name!r} has other levels than the model was fitted on.")
        network = self.given.outputs[job.output].network
        partition: Any = network.members[0].partition

        def arguments(features: Array) -> Array:
            z = network.features(_columns(features, task, job))[:, partition.schedule]
            return partition.gates[:, :1] + partition.gates[:, 1:] @ z.T

        return in_given_rows(refine_given(task, self.local, partition.splits, arguments), job)


def _columns(features: Array, task: Task, job: Job) -> Array:
    """The user's columns back from the task's features. A level that has no feature of its own is the lowest."""
    inputs, levels = task.input_map, {warp.feature: warp.knots.mean() for warp in task.input_map.warps}
    X = np.tile([variable.low for variable in job.data.inputs], (features.shape[1], 1))
    for j, (column, values) in enumerate(zip(inputs.sources, features, strict=True)):
        if j in levels:
            X[values > 0.5, column] = levels[j]
        else:
            X[:, column] = inputs.offset[j] + values / inputs.scale[j]
    return X


def _in_order(X: Any, model: Model) -> Any:
    return X[[one.name for one in model.inputs]] if model.named_inputs and hasattr(X, "columns") else X


def _local_models(model: Model) -> str:
    terms = [term for output in model.outputs for term in output.network.members[0].terms]
    if max(map(len, terms)) < 2:
        return "linear" if any(terms) else "constant"
    return "quadratic" if any(len(set(term)) > 1 for term in terms) else "sparse_quadratic"
