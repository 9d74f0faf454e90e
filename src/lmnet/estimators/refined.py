"""The refined tree, which is the default model, and its committee."""

import math
import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lmnet.errors import DataError, UnsuitableError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.coding import position_of
from lmnet.estimators.job import Job
from lmnet.estimators.options import Columns, count_option
from lmnet.estimators.parallel import in_parallel
from lmnet.network import Growth, Model
from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined.grow import grow_refined
from lmnet.structure.refined.sample import MOST_ROWS
from lmnet.structure.task import Task

# A member whose error is so many times the usual one took a wrong turn, which would spoil the mean. It is grown again.
_STUCK = 2.0


@dataclass(eq=False, repr=False, kw_only=True)
class _Refined(BaseRegressor):
    local: str = "linear"
    max_models: int | None = None
    schedule: Columns = None
    regressors: Columns = None
    monotone: Mapping[str | int, int] | None = None
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: int = 0

    @property
    def discounted_rows_(self) -> Indices:
        """The positions, from 0, of the training rows that were taken for faulty measurements of some output."""
        return np.unique(np.concatenate([output.discounted_rows for output in self.model_.outputs]))

    def _signs(self, task: Task, job: Job) -> dict[int, float]:
        """The sign of the slope along each monotone feature."""
        if not isinstance(self.monotone, Mapping | None):
            raise DataError(f'monotone={self.monotone!r} must map inputs to +1 or -1, such as {{"load": +1}}.')
        signs, linear = {}, task.terms(self.local)
        for name, sign in (self.monotone or {}).items():
            column = position_of(name, job.data.inputs, "monotone")
            if sign not in (1, -1):
                raise DataError(f"monotone gives {name!r} the direction {sign!r}, which must be +1 or -1.")
            if job.data.inputs[column].levels:
                raise DataError(f"monotone names {name!r}, which is a category and so has no direction.")
            for feature in np.flatnonzero(task.input_map.sources == column).tolist():
                if (feature,) not in linear:
                    raise DataError(f"monotone names {name!r}, so it must be a regressor of the local models.")
                signs[feature] = sign * float(np.sign(task.input_map.scale[feature]))
        return signs


class LMNRegressor(_Refined):
    """One tree whose gates, local models and input warps are refined together. It has nothing to tune.

    `monotone={"load": +1}` makes the output rise with an input all over the training range, and -1 makes it fall.
    """

    def _grow(self, task: Task, job: Job) -> Growth:
        return in_given_rows(grow_refined(task, self.local, job.seed, signs=self._signs(task, job)), job)


@dataclass(eq=False, repr=False, kw_only=True)
class CommitteeRegressor(_Refined):
    """The mean of several refined trees, each of which leaves out another fold of the rows.

    There are eight unless `n_members` says otherwise, or sixteen on fewer than 500 rows.
    After `fit`, `held_out_residuals_` has each training row's residual under the member that did not see it.
    """

    n_members: int | None = None

    def _folds(self, job: Job) -> Indices:
        return job.folds(count_option("n_members", self.n_members, least=2) or job.data.usual_folds)

    def _grow(self, task: Task, job: Job) -> list[Growth]:
        if job.data.whole is not None:
            raise UnsuitableError("This method needs all rows in memory, and these are on Dask.")
        folds, signs = self._folds(job), self._signs(task, job)
        count, start = int(folds.max()) + 1, time.monotonic()
        turn = (task.deadline - start) / math.ceil(count / job.threads)

        def member(fold: int, attempt: int = 0) -> Growth:
            kept = (folds != fold) | (count == 1)  # A single fold cannot be left out.
            part = replace(task, rows=task.rows.where(kept), deadline=start + turn * (fold // job.threads + 1))
            growth = grow_refined(
                part, self.local, job.seed + fold + attempt * (2 * count + 1), signs=signs, member=True
            )
            return in_given_rows(growth, job, np.flatnonzero(kept))

        # On many rows, more members under way would cost too much memory.
        overlap = task.deadline == math.inf and task.rows.count <= MOST_ROWS
        growths = in_parallel(member, range(count), job.threads, overlap=overlap)
        for attempt in (1, 2) if task.deadline == math.inf else ():
            errors = np.array([growth.stage.training_error for growth in growths])
            stuck = np.flatnonzero(errors > max(_STUCK * np.median(errors), 1e-8)).tolist()
            for fold, again in zip(
                stuck, in_parallel(partial(member, attempt=attempt), stuck, job.threads), strict=True
            ):
                growths[fold] = min(growths[fold], again, key=lambda growth: growth.stage.training_error)
        return growths

    def _finish(self, model: Model, job: Job) -> Model:
        data, folds = job.data, self._folds(job)
        residuals = np.full((data.given_rows, len(model.outputs)), np.nan)
        for index, output in enumerate(model.outputs):
            for fold, member in enumerate(output.network.alone):
                rows = folds == fold
                residuals[data.positions[rows], index] = data.Y[rows, index] - member.predict(data.X[rows])[:, 0]
        self.held_out_residuals_: Array = residuals if model.output_columns else residuals[:, 0]
        return super()._finish(model, job)


def in_given_rows(growth: Growth, job: Job, rows: Indices | None = None) -> Growth:
    """With its discounted rows counted as the user gave them, and not among these `rows` of the job's."""
    discounted = growth.discounted if rows is None else rows[growth.discounted]
    return replace(growth, discounted=discounted if job.data.whole is not None else job.data.positions[discounted])
