"""NARX, with FIR and NARMAX as cases of it."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from lmnet.dynamics.training.linear import arx
from lmnet.dynamics.training.one_step import Regression, fit_one_step
from lmnet.dynamics.training.search import Settings
from lmnet.dynamics.training.selection import Found, Selection
from lmnet.dynamics.training.series import Series
from lmnet.dynamics.training.starts import NARX as FAMILY
from lmnet.dynamics.training.starts import Plan, hints_for, narx_plans
from lmnet.errors import DataError
from lmnet.estimators.base import BaseRegressor
from lmnet.estimators.data import Data
from lmnet.estimators.dynamic import DynamicEstimator
from lmnet.estimators.lags import by_signal, check_taps, chosen_taps, dead_time_choices, lags_of
from lmnet.estimators.methods import METHODS, method_names
from lmnet.network import Model, Variable
from lmnet.network.arrays import Array, Indices

_USUAL_LAGS = 2


class NARX(DynamicEstimator):
    """`y[t] = network(earlier outputs, present and earlier inputs)`.

    A lag option is a count, a list of lags, or a dict of these by signal. With none given, the lags are searched for.

    Args:
        method: A static estimator, or its name in `train`, to fit one step ahead. Its size is chosen by free run.
            Left out, a tree of linear models is trained through the simulation, which is far more accurate there.
        output_lags: 2 means y[t-1] and y[t-2]. 0 gives a FIR model, which has no feedback.
        input_lags: 2 means u[t-d] and u[t-d-1], for the dead time d. A list is counted from a given dead time, or 0.
        dead_time: In samples, for all inputs or as a dict by name. It is estimated where left out.
        error_lags: Earlier one-step errors as regressors (NARMAX). Such a model is fitted one step ahead.
        schedule: What the regimes depend on: signals such as "speed", or single lags such as "speed[t-1]".
        regressors: What the local models depend on, named likewise.
        max_models: The most local models. One gives a linear model.
        stable: Whether the model must come with a proof of stability, which `guarantee_` then states.
        time_limit: Seconds, after which the best model so far is kept.
    """

    def __init__(
        self,
        method: Any = None,
        *,
        output_lags: Any = None,
        input_lags: Any = None,
        dead_time: Any = None,
        error_lags: Any = 0,
        schedule: Sequence[str] | None = None,
        regressors: Sequence[str] | None = None,
        max_models: int | None = None,
        stable: bool = False,
        time_limit: float | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.method, self.output_lags, self.input_lags, self.dead_time = method, output_lags, input_lags, dead_time
        self.error_lags, self.schedule, self.regressors = error_lags, schedule, regressors
        self.max_models, self.stable, self.time_limit = max_models, stable, time_limit
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose

    def _saved_options(self) -> dict[str, Any]:
        options, method = super()._saved_options(), self.method
        for name in ("output_lags", "input_lags", "error_lags"):
            options[name] = options[name].tolist() if isinstance(options[name], np.ndarray) else options[name]
        return options | {"method": type(method).__name__ if isinstance(method, BaseRegressor) else method}

    def _find(self, series: Series, variables: Sequence[Variable], settings: Settings) -> Found:
        outputs, names = variables[series.n_inputs :], [variable.name for variable in variables]
        delays = dead_time_choices(self.dead_time, series, variables)
        errors = [
            (len(variables) + index, lag)
            for index, value in enumerate(by_signal("error_lags", self.error_lags, outputs))
            for lag in lags_of("error_lags", 0 if value is None else value, 1, 1)
        ]
        one_step = self.method is not None or bool(errors)
        given = (self.output_lags, self.input_lags, self.schedule, self.regressors)
        if not one_step and all(option is None for option in given):
            return Selection(series, narx_plans(series, hints_for(series, delays, settings.stable)), settings).single(
                FAMILY
            )

        plans, regressions, unrestricted = [], [], self.schedule is None and self.regressors is None
        slow = hints_for(series, delays, settings.stable).integrators if unrestricted and not one_step else ()
        for taps in {one.tobytes(): one for one in (self._taps(variables, choice) for choice in delays)}.values():
            check_taps(taps, series)
            used = [chosen_taps(name, getattr(self, name), taps, names) for name in ("regressors", "schedule")]
            matrices = np.eye(len(taps))[used[0]], np.eye(len(taps))[used[1]]
            integrators = [output for output in slow if [series.n_inputs + output, 1] in taps.tolist()]
            start = partial(arx, taps=taps, integrators=integrators, used=None if integrators else matrices)
            plans.append(Plan(FAMILY, start))
            regressions.append(Regression(taps, np.array(errors, np.int64).reshape(-1, 2), *used))
        if one_step:
            return fit_one_step(series, regressions, partial(self._fit_rows, settings), settings)
        return Selection(series, plans, settings).single(FAMILY)

    def _taps(self, variables: Sequence[Variable], delays: Indices) -> Indices:
        inputs, outputs, taps = variables[: len(delays)], variables[len(delays) :], []
        for index, value in enumerate(by_signal("output_lags", self.output_lags, outputs)):
            lags = lags_of("output_lags", _USUAL_LAGS if value is None else value, 1, 1)
            taps += [(len(inputs) + index, lag) for lag in lags]
        given = by_signal("dead_time", self.dead_time, inputs)
        for index, value in enumerate(by_signal("input_lags", self.input_lags, inputs)):
            shift = (given[index] or 0) if np.ndim(value) else delays[index]
            lags = lags_of("input_lags", _USUAL_LAGS + 1 if value is None else value, 0, 0)
            taps += [(index, shift + lag) for lag in lags]
        return np.array(taps, np.int64).reshape(-1, 2)

    def _fit_rows(self, settings: Settings, X: Array, Y: Array, regressors: Indices, schedule: Indices) -> Model:
        method = "hilomot" if self.method is None else self.method
        if isinstance(method, str):  # A loaded model names the class.
            by_class = {one.estimator.__name__: name for name, one in reversed(METHODS.items())}
            method = METHODS[method_names(by_class.get(method, method))[0]].make()
        if not isinstance(method, BaseRegressor):
            raise DataError(f"method={method!r} must be one of lmnet's static estimators, or its name.")
        shared = {"regressors": regressors.tolist(), "schedule": schedule.tolist(), "random_state": settings.seed}
        shared |= {} if settings.max_models is None else {"max_models": settings.max_models}
        estimator = clone(method)
        estimator.set_params(**{name: value for name, value in shared.items() if name in estimator.get_params()})
        return estimator._fit(Data.of(X, Y), None, settings.deadline, threads=settings.threads).model_
