"""What every dynamic estimator shares: `fit`, and running the `DynamicModel` that it wraps."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.exceptions import NotFittedError

from lmnet.analysis.bands import trust_of
from lmnet.analysis.local_dynamics import local_dynamics_table
from lmnet.dynamics import DynamicModel, Record, forecasts
from lmnet.dynamics.equilibria import resting_state
from lmnet.dynamics.record import runs
from lmnet.dynamics.residuals import ResidualTests, residual_tests
from lmnet.dynamics.simulation import simulate
from lmnet.dynamics.starting import state_after
from lmnet.dynamics.stepper import Stepper
from lmnet.dynamics.training.assembly import in_user_units
from lmnet.dynamics.training.search import Settings
from lmnet.dynamics.training.selection import Found
from lmnet.dynamics.training.series import Series
from lmnet.errors import DataError
from lmnet.estimators.display import Displayed
from lmnet.estimators.dynamic_trust import DynamicTrust
from lmnet.estimators.operating_points import OperatingPoints
from lmnet.estimators.options import count_option, deadline_of, plain, seed_of
from lmnet.estimators.parallel import Callback, Cancellation, in_parallel, thread_count
from lmnet.estimators.process import set_up_for_fits
from lmnet.estimators.records import check_long_enough, inputs_for, operating_point, record_for, training_records
from lmnet.network import Variable
from lmnet.network.arrays import Array


class DynamicEstimator(Displayed, DynamicTrust, OperatingPoints, BaseEstimator):
    """A subclass writes `__init__` and `_find`."""

    max_models: int | None = None
    stable: bool = False
    time_limit: float | None = None
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: int = 0

    _model: DynamicModel | None = None

    def _find(self, series: Series, variables: Sequence[Variable], settings: Settings) -> Found:
        raise NotImplementedError

    def fit(self, records: Record | Sequence[Record]) -> Self:
        """Fits one model to a record or several. No lag reaches across a record's end or a gap in its inputs."""
        report = (lambda text: print(f"{type(self).__name__}: {text}", file=sys.stderr)) if self.verbose else None
        with self._searching(report) as settings:
            records, variables = training_records(records)
            series = Series.of(records)
            return self._adopt(self._find(series, variables, settings), series, records, variables)

    @contextmanager
    def _searching(self, report: Callable[[str], None] | None) -> Iterator[Settings]:
        def progress(text: str) -> None:
            cancellation.check()
            if report is not None:
                report(text)

        most, seed = count_option("max_models", self.max_models), seed_of(self.random_state)
        threads, deadline = thread_count(self.n_jobs), deadline_of(self.time_limit)
        with set_up_for_fits(), Cancellation() as cancellation:
            yield Settings(most, bool(self.stable), seed, threads, deadline, Callback(progress), in_parallel)

    def _adopt(self, found: Found, series: Series, records: Sequence[Record], variables: Sequence[Variable]) -> Self:
        model, outputs = in_user_units(found.model, series, variables), slice(series.n_inputs, None)
        self.model_ = replace(
            model,
            trust=trust_of(model, records, series.offset[outputs] + series.scale[outputs] * found.held_out),
            dt=records[0].dt,
            method=next(kind.__name__ for kind in type(self).__mro__ if kind.__module__.startswith("lmnet.")),
            options=self._saved_options(),
            named_inputs=records[0].named_inputs,
            named_outputs=records[0].named_outputs,
        )
        return self

    def _saved_options(self) -> dict[str, Any]:
        options = self.get_params(deep=False)
        return plain(options | {"random_state": self.random_state if isinstance(self.random_state, int) else None})

    @classmethod
    def from_model(cls, model: DynamicModel) -> Self:
        """The fitted estimator that wraps a model."""
        if not isinstance(model, DynamicModel):
            raise TypeError("it is not a dynamic model")
        estimator = cls(**{name: value for name, value in model.options.items() if name in cls._get_param_names()})
        estimator.model_ = model
        return estimator

    @property
    def model_(self) -> DynamicModel:
        """The fitted model as plain data."""
        if self._model is None:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        return self._model

    @model_.setter
    def model_(self, model: DynamicModel) -> None:
        self._model = model

    def __sklearn_is_fitted__(self) -> bool:
        return self._model is not None

    @property
    def n_local_models_(self) -> int:
        return self.model_.network.n_local_models

    @property
    def guarantee_(self) -> str:
        """What is proven about the model's stability, in words. Empty if nothing is."""
        return self.model_.guarantee

    def local_models(self) -> pd.DataFrame:
        """Each regime's share of the data, its centre, and its difference equations in the user's units."""
        return local_dynamics_table(self.model_)

    def state(self, past: Record | None = None, u0: Any = None) -> Array:
        """The state that follows a past or, without one, the state that `simulate` starts from for the inputs u0."""
        model = self.model_
        if past is None:
            return resting_state(model, operating_point(model, u0))
        past = record_for(model, past, "past")
        first, stop = [(0, 0), *runs(np.isfinite(past.u).all(axis=1))][-1]
        if not stop or stop < len(past):
            raise DataError("past must end with a sample that has all its inputs.")
        return state_after(model, past.u[first:], past.y[first:])

    def simulate(self, u: Any = None, past: Record | None = None, *, steps: int | None = None) -> Array:
        """The free run, (len(u), outputs). Raises DivergenceError if it runs away.

        `past` is a record that ends where u begins. Without it the run starts from a stable equilibrium for the first
        inputs or, if there is none, from the training record's initial state. `steps` is for a model with no input.
        """
        u = inputs_for(self.model_, u, count_option("steps", steps, 0))
        return simulate(self.model_, u, self.state(past, u[0] if len(u) else None))

    def simulate_record(self, record: Record) -> Array:
        """The free run beside a record's outputs. It is NaN over the first samples, which set the state, and gaps."""
        record = self._long_enough(record)
        return forecasts.free_run(self.model_, record.u, record.y)

    def predict(self, record: Record, horizon: int = 1) -> Array:
        """Each sample's outputs, from those measured up to `horizon` samples earlier. NaN where there are none."""
        record = self._long_enough(record)
        return forecasts.predictions(self.model_, record.u, record.y, [count_option("horizon", horizon) or 1])[0]

    def error_by_horizon(self, record: Record, horizons: Iterable[int] = (1, 2, 5, 10, 20, 50)) -> pd.DataFrame:
        """The root mean square k-step error of each output, and in the last row, k = inf, that of the free run."""
        record, steps = self._long_enough(record), [count_option("horizon", one) or 1 for one in horizons]
        ahead = [*forecasts.predictions(self.model_, record.u, record.y, steps), self.simulate_record(record)]
        errors = [forecasts.root_mean_square(one - record.y) for one in ahead]
        return pd.DataFrame(errors, pd.Index([*steps, np.inf], name="horizon"), list(record.outputs))

    def residual_tests(self, record: Record, lags: int = 25, *, free_run: bool = False) -> ResidualTests:
        """Whether one-step errors correlate with their own past or with earlier inputs. Free-run errors if asked."""
        record = self._long_enough(record)
        errors = record.y - (self.simulate_record(record) if free_run else self.predict(record))
        return residual_tests(errors, record.u, record.outputs, record.inputs, count_option("lags", lags) or 25)

    def stepper(self, past: Record | None = None, u0: Any = None) -> Stepper:
        """An object whose `step(u)` advances the model by one sample, starting from `state(past, u0)`."""
        return Stepper(self.model_, self.state(past, u0))

    def _long_enough(self, record: Record) -> Record:
        record = record_for(self.model_, record)
        check_long_enough(self.model_, record)
        return record
