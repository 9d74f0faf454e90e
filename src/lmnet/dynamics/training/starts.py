"""The linear models that a search sets out from."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from lmnet.dynamics.training.fit import Effort
from lmnet.dynamics.training.lineage import Lineage, Scored
from lmnet.dynamics.training.linear import Start, Subspace, arx, lag_range
from lmnet.dynamics.training.series import Series
from lmnet.errors import UnsuitableError
from lmnet.network.arrays import Indices

NARX, STATE_SPACE = "narx", "state_space"
# Outputs whose steps are this small beside their spread may be integrators'.
_SMOOTH = 0.2
# A slow pole can mimic friction. If it is unstable, or the integrator's error is small, it must do far better.
_ABOUT_AS_WELL, _FAR_WORSE, _SMALL_ERROR = 1.5, 4.0, 0.15
_JUMP = 0.15  # As a share of the input's range.
# If a record lasts so many time constants of the free model, the integrator must do better than it.
_SETTLINGS = 5


class Plan(NamedTuple):
    family: str
    start: Callable[[Series], Start]
    adds_states: bool = False


class Hints(NamedTuple):
    """What is known of a plant before any search."""

    delays: Sequence[Indices]  # The dead times to try.
    integrators: Sequence[int] = ()


def narx_taps(series: Series, output_lags: int, delays: Indices) -> Indices:
    fed = lag_range(range(series.n_inputs, series.values.shape[1]), 1, output_lags + 1)
    # Lags of an input that never jumps are nearly the same signal. Their differences would get huge weights, which
    # the first step in that input would then set off.
    span = np.nanmax(series.u, axis=0) - np.nanmin(series.u, axis=0)
    jumps = np.nanmax(np.abs(np.diff(series.u, axis=0)), axis=0) > _JUMP * span
    driving = [lag_range(range(i, i + 1), delay, delay + jumps[i] * output_lags + 1) for i, delay in enumerate(delays)]
    return np.vstack([fed, *driving])


def narx_plans(series: Series, hints: Hints) -> list[Plan]:
    counts = (2, 3, 4) if hints.integrators else (2, 1, 4) if series.n_inputs else (2, 3, 4, 6)
    lags = [count for count in counts if count * series.n_outputs <= 6] or [min(counts)]
    taps = [narx_taps(series, count, one) for count in lags for one in hints.delays]
    plans = [Plan(NARX, partial(arx, taps=one, integrators=hints.integrators)) for one in taps]
    if hints.integrators:
        plans += [Plan(NARX, partial(_like_friction, start=plan.start)) for plan in plans[: 2 * len(hints.delays)]]
    return plans


def _like_friction(series: Series, start: Callable[[Series], Start]) -> Start:
    """Regimes follow the integrators' speeds alone, and the inputs act alike in all of them."""
    return start(series)._replace(varying=series.n_outputs)


def state_space_plans(series: Series, hints: Hints, order: int | None = None) -> list[Plan]:
    """An integrator counts as a state."""
    outputs, integrators = series.n_outputs, list(hints.integrators)
    orders = [order] if order else [2, 4, 3, 6, 1] if outputs == 1 else [outputs, outputs + 1]
    orders = orders[:3] if integrators else orders
    integrators = integrators if len(integrators) < max(orders) else []
    orders = [one - len(integrators) for one in orders if one > len(integrators)]

    subspaces: dict[tuple[Series, int, int], Subspace] = {}

    def start(series: Series, choice: int, order: int) -> Start:
        key = series, choice, max(orders) if series.count > 300 else order
        if key not in subspaces:
            subspaces[key] = Subspace(_differenced(series.bridged, integrators), hints.delays[choice], key[2])
        found = subspaces[key]
        return _integrated(found.start(order), series, found.series, integrators) if integrators else found.start(order)

    choices = range(len(hints.delays))
    return [Plan(STATE_SPACE, partial(start, choice=c, order=one), order is None) for one in orders for c in choices]


def _differenced(series: Series, integrators: list[int]) -> Series:
    """The integrators' outputs give way to their steps, whose spreads are the new scales."""
    values, scale, columns = (
        series.values.copy(),
        np.ones(len(series.scale)),
        series.n_inputs + np.array(integrators, int),
    )
    steps = np.diff(values[:, columns], axis=0, prepend=np.nan)
    scale[columns] = np.nanstd(steps, axis=0) + 1e-12
    values[:, columns] = steps / scale[columns]
    return replace(series, values=values, scale=scale)


def _integrated(start: Start, series: Series, differenced: Series, integrators: list[int]) -> Start:
    """A model of the outputs' steps, to which each such output's last value is added."""
    signals, width = series.n_inputs + np.array(integrators), len(start.linear)
    scale = np.append(differenced.scale[series.n_inputs :], np.ones(width - series.n_outputs))
    taps = np.vstack([start.taps, np.column_stack([signals, np.ones_like(signals)])])
    linear = np.hstack([start.linear * scale[:, None], np.eye(width)[:, integrators]])
    levels = pd.DataFrame(series.bridged.values[:, signals]).shift().bfill().fillna(0).to_numpy()
    used = np.eye(len(start.taps), len(taps))
    return Start(taps, linear, np.column_stack([levels, np.asarray(start.states)]), (used, used), integrating=True)


def hints_for(series: Series, delays: Sequence[Indices], stable: bool) -> Hints:
    """An output counts as an integrator's if a linear model runs free about as well with an exact integrator."""
    suspects = [] if stable or not series.n_inputs else _slow_outputs(series.bridged)
    if not suspects:
        return Hints(delays)

    def best(integrators: Sequence[int]) -> Scored | None:
        plans = state_space_plans(series, Hints(delays[:1], integrators), series.n_outputs + 1)
        plans += narx_plans(series, Hints(delays[:1], integrators))[:1]
        found = []
        for plan in plans:
            with suppress(UnsuitableError):
                found.append(Lineage.of(series, plan.start(series), 10_000, Effort()).best)
        return min(found, key=lambda one: one.whole_error, default=None)

    integrating, free = best(suspects), best(())
    if integrating is None or free is None:
        return Hints(delays, suspects if integrating else ())
    settlings = (1 - free.fit.tree.radius(series.n_inputs)) * np.diff(series.pieces).max()
    allowed = free.whole_error * (1.0 if settlings > _SETTLINGS else _ABOUT_AS_WELL if settlings > 0 else _FAR_WORSE)
    if settlings < 2 * _SETTLINGS:
        allowed = max(allowed, min(_FAR_WORSE * free.whole_error, _SMALL_ERROR))
    return Hints(delays, suspects if integrating.whole_error < allowed else ())


def _slow_outputs(series: Series) -> list[int]:
    """The outputs whose level says little of how they will move, once the inputs and their last steps are known."""
    found = []
    for output in range(series.n_outputs):
        signal = series.n_inputs + output
        stride = max(1, int(np.diff(series.pieces).max()) // 2000)
        taps = np.vstack([lag_range(range(signal, signal + 1), 0, 5), lag_range(range(series.n_inputs), 0, 5)])
        rows, _ = series.lagged(taps * np.array([1, stride]), 5000)
        if len(rows) < 5 * len(taps) or np.std(rows[:, 0] - rows[:, 1]) > _SMOOTH:
            continue
        steps = -np.diff(rows[:, :5])
        X = np.column_stack([rows[:, 1], steps[:, 1:], rows[:, 5:], np.ones(len(rows))])
        weights = np.linalg.lstsq(X, steps[:, 0], rcond=1e-9)[0]
        # The time constant with which the level falls back, against the length of a record.
        if -weights[0] * np.diff(series.pieces).max() / stride < 10 * max(1 - weights[1:4].sum(), 0.01):
            found.append(output)
    return found
