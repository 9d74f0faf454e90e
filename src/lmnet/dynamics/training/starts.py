"""The linear models that a search sets out from."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from lmnet.dynamics.training.linear import Start, Subspace, arx, lag_range
from lmnet.dynamics.training.series import Series
from lmnet.network.arrays import Indices

NARX, STATE_SPACE = "narx", "state_space"
# Outputs whose steps are this small beside their spread may be integrators'.
_SMOOTH = 0.2


class Plan(NamedTuple):
    family: str
    start: Callable[[Series], Start]
    adds_states: bool = False


def narx_taps(series: Series, output_lags: int, delays: Indices) -> Indices:
    fed = lag_range(range(series.n_inputs, series.values.shape[1]), 1, output_lags + 1)
    driving = [lag_range(range(i, i + 1), delay, delay + output_lags + 1) for i, delay in enumerate(delays)]
    return np.vstack([fed, *driving])


def narx_plans(series: Series, delays: Sequence[Indices]) -> list[Plan]:
    lags = [count for count in (2, 1, 4, 6) if count == 1 or count * series.n_outputs <= 6]
    plans = [Plan(NARX, partial(arx, taps=narx_taps(series, count, one))) for count in lags for one in delays]
    if series.n_inputs and len(slow := may_integrate(series)):
        taps = [narx_taps(series, count, one) for count in (2, 3, 1) if count * series.n_outputs <= 6 for one in delays]
        plans += [Plan(NARX, partial(arx, taps=one, integrators=slow)) for one in taps]
    return plans


def state_space_plans(series: Series, delays: Sequence[Indices], order: int | None = None) -> list[Plan]:
    outputs = series.n_outputs
    orders = [order] if order else [2, 4, 3, 6, 1] if outputs == 1 else [outputs, outputs + 1, outputs + 2]

    @cache
    def subspace(series: Series, choice: int, largest: int) -> Subspace:
        return Subspace(series, delays[choice], largest)

    def start(series: Series, choice: int, order: int) -> Start:
        return subspace(series, choice, max(orders) if series.count > 300 else order).start(order)

    choices = range(len(delays))
    return [Plan(STATE_SPACE, partial(start, choice=c, order=one), order is None) for one in orders for c in choices]


def may_integrate(series: Series) -> Indices:
    """The outputs whose level says little of how they will move, once the inputs and their last steps are known."""
    found = []
    for output in range(series.n_outputs):
        signal = series.n_inputs + output
        stride = max(1, int(np.diff(series.pieces).max()) // 2000)
        taps = np.vstack([lag_range(range(signal, signal + 1), 0, 5), lag_range(range(series.n_inputs), 0, 5)])
        rows, _ = series.lagged(taps * [1, stride], 5000)
        if len(rows) < 5 * len(taps) or np.std(rows[:, 0] - rows[:, 1]) > _SMOOTH:
            continue
        steps = -np.diff(rows[:, :5])
        X = np.column_stack([rows[:, 1], steps[:, 1:], rows[:, 5:], np.ones(len(rows))])
        weights = np.linalg.lstsq(X, steps[:, 0], rcond=1e-9)[0]
        # The time constant with which the level falls back, against the length of a record.
        if -weights[0] * np.diff(series.pieces).max() / stride < 10 * max(1 - weights[1:4].sum(), 0.01):
            found.append(output)
    return np.array(found, np.int64)
