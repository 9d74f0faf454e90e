"""What the classic estimators share: how their local models are chosen and fitted, and prior knowledge."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import pandas as pd

from lmnet.analysis.conditioning import Conditioning, condition_numbers
from lmnet.analysis.normalisation import normalisation_effects
from lmnet.errors import DataError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.job import Job
from lmnet.estimators.options import Columns, count_option
from lmnet.estimators.prior.kinds import Regime, regimes_option
from lmnet.estimators.prior.knowledge import Knowledge, without_known
from lmnet.estimators.prior.saving import restored, saved
from lmnet.network import Growth, Model, Network, Output
from lmnet.structure.learning import Learning, Recipe
from lmnet.structure.task import Task

SMOOTHNESS = 0.2, 5.0


@dataclass(eq=False, repr=False, kw_only=True)
class ClassicRegressor(BaseRegressor):
    """The fields become `__init__`, so a method lists only its own. docs/thesis.md describes them."""

    local: Any = "linear"
    learning: str | int = "local"
    smoothness: float = 1.0
    ridge: float | None = None
    truncation: float = 0.0
    select_terms: bool = False
    active_rows: int | None = None
    known: Callable[..., Any] | None = None
    max_models: int | None = None
    schedule: Columns = None
    regressors: Columns = None
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: int = 0

    _has_sub_trees: ClassVar[bool] = False

    def _grow_from(self, task: Task, recipe: Recipe, job: Job) -> Growth:
        raise NotImplementedError

    def _regimes(self) -> list[Regime]:
        return regimes_option(getattr(self, "regimes", None))

    def _together(self) -> int | None:
        """How many local models are fitted at once."""
        if self._has_sub_trees and isinstance(self.learning, Integral):
            return count_option("learning", self.learning)
        also = ", or the most leaves of a sub-tree" if self._has_sub_trees else ""
        return 1 if choice_option("learning", self.learning, ("local", "global"), also) == "local" else None

    def _grow(self, task: Task, job: Job) -> Growth:
        learning = Learning(
            self._together(),
            None if self.ridge is None else number_option("ridge", self.ridge),
            number_option("truncation", self.truncation, high=0.5),
            flag_option("select_terms", self.select_terms),
            count_option("active_rows", self.active_rows, least=10),
            job.seed,
        )
        smoothness = number_option("smoothness", self.smoothness, *SMOOTHNESS)
        knowledge = Knowledge(task, job, self.get_params(deep=False), self._regimes())
        recipe = Recipe(knowledge.pool, learning, smoothness, knowledge.prior)
        return knowledge.finished(self._grow_from(knowledge.task, recipe, job))

    def _fit_output(self, job: Job) -> Output:
        return super()._fit_output(without_known(job, self.get_params(deep=False)))

    def _saved_options(self) -> dict[str, Any]:
        return saved(self.get_params(deep=False))

    @classmethod
    def from_model(cls, model: Model) -> Self:
        given, model = restored(model)
        return (
            super()
            .from_model(model)
            .set_params(**{name: given[name] for name in cls._get_param_names() if name in given})
        )

    def condition_numbers(self, X: Any) -> Conditioning:
        """How well these rows determine the coefficients: `.local` for each regime, and `.joint` for all at once."""
        return condition_numbers(self._only_network(), self.encode(X))

    def user_parameters(self) -> pd.DataFrame:
        """A row for each use of one of your functions: its regime, its name and its fitted parameters."""
        calls = self._only_network().members[0].user_models
        rows = [(call.regime, call.name, call.parameters) for call in calls if call.regime is not None]
        return pd.DataFrame(rows, columns=["regime", "function", "parameters"]).set_index("regime").sort_index()

    def _only_network(self) -> Network:
        if len(self.model_.outputs) > 1:
            raise DataError("Each output has its own regimes. Ask model.output(name) for one of them.")
        return self.model_.outputs[0].network


class GaussianRegimes(ClassicRegressor):
    def normalisation_effects(self, X: Any) -> pd.DataFrame:
        """For each regime, on these rows: its peak, how far that has shifted, reactivation and lost locality."""
        return normalisation_effects(self._only_network(), self.encode(X))


def number_option(name: str, value: Any, low: float = 0.0, high: float = math.inf) -> float:
    if not (isinstance(value, Real) and math.isfinite(value) and low <= float(value) <= high):
        limits = f"from {low:g} to {high:g}" if high < math.inf else f"of at least {low:g}"
        raise DataError(f"{name}={value!r} must be a number {limits}.")
    return float(value)


def flag_option(name: str, value: Any) -> bool:
    if value not in (True, False):
        raise DataError(f"{name}={value!r} must be True or False.")
    return bool(value)


def choice_option(name: str, value: Any, choices: Collection[str], also: str = "") -> str:
    if not isinstance(value, str) or value not in choices:
        raise DataError(f"{name}={value!r} must be {' or '.join(map(repr, choices))}{also}.")
    return value
