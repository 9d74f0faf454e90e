"""NARX and NARMAX by a static method: fitted one step ahead to lagged rows, and sized by free run."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lmnet.dynamics.forecasts import free_run, predictions, root_mean_square
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.training.assembly import Draft, standardised_model
from lmnet.dynamics.training.finishing import finished, secured
from lmnet.dynamics.training.fit import overall
from lmnet.dynamics.training.lineage import UNDRIVEN_SEGMENT_ROWS
from lmnet.dynamics.training.linear import least_squares, with_constant
from lmnet.dynamics.training.search import MOST_ROWS, Settings
from lmnet.dynamics.training.selection import Found
from lmnet.dynamics.training.series import Series
from lmnet.errors import DataError, DivergenceError, UnsuitableError
from lmnet.network import Model, Network
from lmnet.network.arrays import Array, Indices

_ERROR_ROUNDS = 3
_SIZES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 1_000_000)
Fitter = Callable[[Array, Array, Indices, Indices], Model]


class Regression(NamedTuple):
    taps: Indices
    error_taps: Indices
    regressors: Indices  # Positions among the taps.
    schedule: Indices


def fit_one_step(series: Series, regressions: Sequence[Regression], fit: Fitter, settings: Settings) -> Found:
    """Sizes are compared by free run over the fifth of the rows that their fit did not see."""
    began, parted, trials = time.monotonic(), series.holding_out(), []
    for regression in regressions:
        model = _fitted(parted, regression, fit)
        smallest = max(growth.stages[0].member.n_local_models for output in model.outputs for growth in output.growths)
        sized = (model.at_size(max(size, smallest)) for size in _SIZES)
        for one in {_joined(one).n_local_models: one for one in sized}.values():
            size = max(member.n_local_models for member in _joined(one).members)
            if (candidate := _candidate(one, regression, series, settings)) is not None:
                held_out = np.where(parted.held_out[:, None], _run(candidate[0], series), np.nan)
                trials.append((_error(held_out, series) * 1.005**size, size, regression, held_out, candidate))
    if not trials:
        raise UnsuitableError("At every size the model ran away under steps or noise. Try stable=True, or other lags.")
    _, size, regression, held_out, best = min(trials, key=lambda trial: trial[0])
    if not settings.out_of_time:
        again = _candidate(_fitted(series, regression, fit).at_size(size), regression, series, settings)
        if again is not None and _error(_run(again[0], series), series) < 1.1 * _error(_run(best[0], series), series):
            best = again
    return Found(finished(*best, series), held_out, time.monotonic() - began)


def _fitted(series: Series, regression: Regression, fit: Fitter) -> Model:
    """Extended least squares: each round's residuals stand in for the errors of the next."""
    taps, errors, outputs = regression.taps, regression.error_taps, series.n_outputs
    both = np.vstack([taps, errors])
    regressors = np.append(regression.regressors, len(taps) + np.arange(len(errors)))
    _, rows = series.lagged(np.vstack([taps, [[0, both[:, 1].max()], [0, 0]]]), 10 * MOST_ROWS)
    if len(rows) < len(both) + 3:
        raise UnsuitableError(
            f"Only {len(rows)} samples have all {len(both)} lagged values before them. "
            "Where outputs are seldom measured, leave out method and error_lags."
        )
    tape, Y = np.hstack([series.values, np.zeros_like(series.y)]), series.y[rows]
    plain = with_constant(tape[rows[:, None] - taps[:, 1], taps[:, 0]])
    predicted = plain @ least_squares(plain, Y).T
    for _ in range(_ERROR_ROUNDS if len(errors) else 1):
        tape[rows, -outputs:] = Y - predicted
        X = tape[rows[:, None] - both[:, 1], both[:, 0]]
        model = fit(X, Y, regressors, regression.schedule)
        predicted = model.predict(X)
    return model


def _joined(model: Model) -> Network:
    """One network for all outputs, in which each member adds nothing to the others' outputs."""
    networks = [output.network for output in model.outputs]
    if any(network.has_user_code for network in networks):
        raise DataError("A dynamic model cannot hold local models that are your own code.")
    total, members = sum(len(network.members) for network in networks), []
    for own, network in zip(np.eye(len(networks)), networks, strict=True):
        weights = own[:, None] * total / len(network.members)
        members += [replace(member, coefficients=member.coefficients * weights) for member in network.members]
    offset, scale = (np.concatenate([getattr(one, part) for one in networks]) for part in ("offset", "scale"))
    return Network(tuple(members), offset, scale)


def _candidate(
    model: Model, regression: Regression, series: Series, settings: Settings
) -> tuple[DynamicModel, Draft] | None:
    draft = Draft(_joined(model), np.vstack([regression.taps, regression.error_taps]), series.y)
    error = _error(_run(_reading(standardised_model(draft, series)[0], regression), series), series)
    limited = secured(draft, series, error, settings.stable)
    return None if limited is None else (_reading(limited, regression), draft)


def _reading(model: DynamicModel, regression: Regression) -> DynamicModel:
    """A one-step model takes measured outputs as they are, and so do its limits for errors."""
    limits = model.limits
    if limits is not None:
        limits = np.hstack([limits[:, : len(regression.taps)], np.outer([-5, 5], np.ones(len(regression.error_taps)))])
    return replace(model, gain=np.eye(len(model.outputs)), fits_start=False, limits=limits)


def _run(model: DynamicModel, series: Series) -> Array:
    try:
        return free_run(model, series.u, series.y) if series.n_inputs else _short_runs(model, series)
    except DivergenceError:
        return np.full(series.y.shape, 1e6)


def _short_runs(model: DynamicModel, series: Series) -> Array:
    """With no input to keep it in step, a run is only comparable with the record for a short while."""
    return predictions(model, series.u, series.y, [UNDRIVEN_SEGMENT_ROWS // 2])[0]


def _error(y: Array, series: Series) -> float:
    return overall(np.nan_to_num(root_mean_square(y - series.y), nan=math.inf))
