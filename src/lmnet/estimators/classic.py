"""LOLIMOT, HILOMOT and the global polynomial that they are measured against."""

from typing import Any

from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.job import Job
from lmnet.estimators.options import Columns, count_option
from lmnet.network import Growth
from lmnet.structure.hilomot import grow_hilomot
from lmnet.structure.lolimot import grow_lolimot
from lmnet.structure.polynomial import grow_polynomial
from lmnet.structure.task import Task


class _SplittingRegressor(BaseRegressor):
    def __init__(
        self,
        *,
        local: str = "linear",
        smoothness: float = 1.0,
        max_models: int | None = None,
        schedule: Columns = None,
        regressors: Columns = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.local = local
        self.smoothness = smoothness
        self.max_models = max_models
        self.schedule = schedule
        self.regressors = regressors
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose


class LolimotRegressor(_SplittingRegressor):
    """Halves the worst box along the best axis, again and again. Each local model is fitted to its own regime.

    `smoothness` widens the transitions between regimes. docs/estimators.md has the shared options.
    """

    def _grow(self, task: Task, job: Job) -> Growth:
        return grow_lolimot(task, local=self.local, smoothness=self.smoothness)


class HilomotRegressor(_SplittingRegressor):
    """Splits the worst regime with an oblique sigmoid, again and again. Each local model is fitted to its own regime.

    `smoothness` widens the transitions between regimes. docs/estimators.md has the shared options.
    """

    def _grow(self, task: Task, job: Job) -> Growth:
        return grow_hilomot(task, local=self.local, smoothness=self.smoothness)


class PolynomialRegressor(BaseRegressor):
    """One polynomial, whose degree is chosen by AICc or by validation data."""

    def __init__(
        self,
        *,
        max_degree: int | None = None,
        regressors: Columns = None,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.max_degree = max_degree
        self.regressors = regressors
        self.time_limit = time_limit
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def _grow(self, task: Task, job: Job) -> Growth:
        return grow_polynomial(task, max_degree=count_option("max_degree", self.max_degree))
