"""The refined tree, which is the default model, and its committee."""

from typing import Any

import numpy as np

from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.job import Job
from lmnet.estimators.options import Columns, count_option
from lmnet.estimators.parallel import in_parallel
from lmnet.network import Growth
from lmnet.structure.refined.grow import grow_refined
from lmnet.structure.task import Task


class LMNRegressor(BaseRegressor):
    """One tree whose gates, local models and input warps are refined together. It has nothing to tune."""

    def __init__(
        self,
        *,
        local: str = "linear",
        max_models: int | None = None,
        schedule: Columns = None,
        regressors: Columns = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.local = local
        self.max_models = max_models
        self.schedule = schedule
        self.regressors = regressors
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _grow(self, task: Task, job: Job) -> Growth:
        return grow_refined(task, local=self.local, seed=job.seed)


class CommitteeRegressor(BaseRegressor):
    """The mean of several refined trees, each of which leaves out another fold of the rows."""

    def __init__(
        self,
        *,
        n_members: int = 8,
        local: str = "linear",
        max_models: int | None = None,
        schedule: Columns = None,
        regressors: Columns = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_members = n_members
        self.local = local
        self.max_models = max_models
        self.schedule = schedule
        self.regressors = regressors
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _grow(self, task: Task, job: Job) -> list[Growth]:
        folds = job.folds(count_option("n_members", self.n_members, least=2) or 8)

        def member(fold: int) -> Growth:
            part = job.task_on(task, np.flatnonzero(folds != fold))
            return grow_refined(part, local=self.local, seed=job.seed + fold)

        return in_parallel(member, range(folds.max() + 1), job.threads)
