"""LOLIMOT, HILOMOT and the global polynomial that they are measured against."""

from dataclasses import dataclass
from typing import Any, ClassVar

from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.job import Job
from lmnet.estimators.local_learning import ClassicRegressor, GaussianRegimes
from lmnet.estimators.options import Columns, count_option
from lmnet.network import Growth
from lmnet.structure.hilomot import grow_hilomot
from lmnet.structure.learning import Recipe
from lmnet.structure.lolimot import grow_lolimot
from lmnet.structure.polynomial import grow_polynomial
from lmnet.structure.task import Task


@dataclass(eq=False, repr=False, kw_only=True)
class LolimotRegressor(GaussianRegimes):
    """Halves the worst box along the best axis, again and again. Each local model is fitted to its own regime.

    docs/thesis.md describes the options.
    """

    regimes: Any = None

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        return grow_lolimot(task, recipe)


@dataclass(eq=False, repr=False, kw_only=True)
class HilomotRegressor(ClassicRegressor):
    """Splits the worst regime with an oblique sigmoid, again and again. Each local model is fitted to its own regime.

    docs/thesis.md describes the options.
    """

    regimes: Any = None

    _has_sub_trees: ClassVar[bool] = True

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        return grow_hilomot(task, recipe)


@dataclass(eq=False, repr=False, kw_only=True)
class PolynomialRegressor(BaseRegressor):
    """One polynomial, whose degree is chosen by AICc or by validation data."""

    max_degree: int | None = None
    regressors: Columns = None
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: int = 0

    def _grow(self, task: Task, job: Job) -> Growth:
        return grow_polynomial(task, max_degree=count_option("max_degree", self.max_degree))
