"""A model's run over a record that may have gaps, and may lack its outputs. Every sample with inputs gets a value."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.analysis import bands
from lmnet.dynamics import DynamicModel, Record, forecasts
from lmnet.dynamics.equilibria import resting_state
from lmnet.dynamics.record import runs
from lmnet.dynamics.simulation import simulate
from lmnet.dynamics.starting import lead_in, state_after, state_before
from lmnet.errors import DataError
from lmnet.estimators.records import check_long_enough
from lmnet.network.arrays import Array


class Replay(NamedTuple):
    """Each has a row for each sample, and is NaN where there is no result."""

    y: Array
    errors: Array  # Against the measured outputs that did not set the state.
    warming: Any  # Whether the sample's measured outputs set the state.
    scores: Array  # Above 1 outside the training data.
    lower: Array | None
    upper: Array | None


def replay(
    model: DynamicModel,
    record: Record,
    *,
    state: Array | None = None,
    warm_up: int | None = None,
    horizon: int | None = None,
    coverage: float | None = None,
) -> Replay:
    """The free run, which starts anew after each gap in the inputs, or the predictions `horizon` steps ahead.

    A stretch starts from the outputs measured in its first `warm_up` samples, or at rest if there are none.
    `state` is that before the first sample, if it is known.
    """
    u, measured = record.u, record.y
    y, lower, upper = np.full((3, *measured.shape), np.nan)
    warming, scores = np.zeros(len(u), bool), np.full(len(u), np.nan)
    if not (stretches := runs(np.isfinite(u).all(axis=1))):
        raise DataError("Every row has a missing input.")
    if horizon is not None:
        check_long_enough(model, record)
        y = forecasts.predictions(model, u, measured, [horizon])[0]
        stretches = runs(np.isfinite(y).all(axis=1))
    for first, stop in stretches:
        rows = slice(first, stop)
        if horizon is None and first == 0 and state is not None:
            y[rows] = simulate(model, u[rows], state)
        elif horizon is None:
            y[rows], used = _free_run(model, u[rows], measured[rows], warm_up, first)
            warming[first : first + used] = True
        scores[rows] = bands.scores(model, u[rows], y[rows])
        if coverage is not None:
            lower[rows], upper[rows] = bands.interval(model, u[rows], y[rows], coverage)
    errors = np.where(warming[:, None], np.nan, y - measured)
    return Replay(y, errors, warming, scores, *((None, None) if coverage is None else (lower, upper)))


def _free_run(model: DynamicModel, u: Array, y: Array, warm_up: int | None, first: int) -> tuple[Array, int]:
    """The outputs, and how many measured samples went into them."""
    count = max(lead_in(model, len(u)), 1) if warm_up is None else min(warm_up, len(u))
    if np.isnan(y[:count]).all() or not model.n_states:
        return simulate(model, u, resting_state(model, u[0]), first), 0
    start = simulate(model, u[:count], state_before(model, u[:count], y[:count]), first)
    rest = simulate(model, u[count:], state_after(model, u[:count], y[:count]), first + count)
    return np.vstack([start, rest]), count
