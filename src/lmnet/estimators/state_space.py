"""The estimators with hidden states."""

from collections.abc import Sequence
from typing import Any

from lmnet.dynamics.training.search import MOST_STATES, Settings
from lmnet.dynamics.training.selection import Found, Selection
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.starts import STATE_SPACE, hints_for, narx_plans, state_space_plans
from lmnet.errors import DataError
from lmnet.estimators.dynamic import DynamicEstimator
from lmnet.estimators.lags import dead_time_choices
from lmnet.estimators.options import count_option
from lmnet.network import Variable


class StateSpace(DynamicEstimator):
    """`[y, next x] = network(x, u)`, started from a subspace estimate and trained through the simulation.

    Args:
        order: The number of states. It is searched for if left out.
        dead_time: In samples, for all inputs or as a dict by name. It is estimated where left out.
        max_models: The most local models. One gives a linear model.
        stable: Whether the model must come with a proof of stability, which `guarantee_` then states.
        time_limit: Seconds, after which the best model so far is kept.
    """

    def __init__(
        self,
        order: int | None = None,
        *,
        dead_time: Any = None,
        max_models: int | None = None,
        stable: bool = False,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.order, self.dead_time, self.max_models, self.stable = order, dead_time, max_models, stable
        self.time_limit, self.random_state, self.n_jobs, self.verbose = time_limit, random_state, n_jobs, verbose

    def _find(self, series: Series, variables: Sequence[Variable], settings: Settings) -> Found:
        if ((order := count_option("order", self.order)) or 0) > 2 * MOST_STATES:
            raise DataError(f"order={order} is beyond the limit of {2 * MOST_STATES} states.")
        hints = hints_for(series, dead_time_choices(self.dead_time, series, variables), settings.stable)
        return Selection(series, state_space_plans(series, hints, order), settings).single(STATE_SPACE)


class DynamicCommittee(DynamicEstimator):
    """The mean of the free runs of several NARX and state-space models. The options are those of `StateSpace`."""

    def __init__(
        self,
        *,
        dead_time: Any = None,
        max_models: int | None = None,
        stable: bool = False,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.dead_time, self.max_models, self.stable = dead_time, max_models, stable
        self.time_limit, self.random_state, self.n_jobs, self.verbose = time_limit, random_state, n_jobs, verbose

    def _selection(self, series: Series, variables: Sequence[Variable], settings: Settings) -> Selection:
        hints = hints_for(series, dead_time_choices(self.dead_time, series, variables), settings.stable)
        return Selection(series, narx_plans(series, hints) + state_space_plans(series, hints), settings)

    def _find(self, series: Series, variables: Sequence[Variable], settings: Settings) -> Found:
        selection = self._selection(series, variables, settings)
        return selection.committee() or selection.single()
