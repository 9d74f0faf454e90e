"""From the options that name lags and dead times to a model's taps."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from lmnet.dynamics.training.delays import delay_choices
from lmnet.dynamics.training.series import Series
from lmnet.errors import DataError
from lmnet.estimators.coding import listed, position_of
from lmnet.network import Variable
from lmnet.network.arrays import Indices

MOST_TAPS = 400


def by_signal(option: str, value: Any, variables: Sequence[Variable]) -> list[Any]:
    """One value for all signals, or a dict by name, in which a signal that is left out gets None."""
    if not isinstance(value, Mapping):
        return [value] * len(variables)
    given = {position_of(name, variables, option): item for name, item in value.items()}
    return [given.get(index) for index in range(len(variables))]


def dead_time_choices(dead_time: Any, series: Series, variables: Sequence[Variable]) -> list[Indices]:
    given = by_signal("dead_time", dead_time, variables[: series.n_inputs])
    if not all(one is None or (isinstance(one, Integral) and int(one) >= 0) for one in given):
        raise DataError(
            f"dead_time={dead_time!r} must be a whole number of samples from 0, or a dict of them by input."
        )
    found = delay_choices(series) if None in given else [np.zeros(len(given), np.int64)]
    choices = [[own if own is not None else int(other) for own, other in zip(given, one, strict=True)] for one in found]
    return [np.array(one, np.int64) for one in dict.fromkeys(map(tuple, choices))]


def lags_of(option: str, value: Any, first: int, least: int) -> list[int]:
    """A count means so many lags from `first` on. A list gives the lags themselves."""
    if isinstance(value, Integral) and 0 <= int(value) <= MOST_TAPS:
        return list(range(first, first + int(value)))
    if np.ndim(value) == 1 and all(isinstance(lag, Integral) and int(lag) >= least for lag in value):
        return sorted({int(lag) for lag in value})
    raise DataError(
        f"{option}={value!r} must be a count up to {MOST_TAPS}, a list of lags from {least} on, or a dict of these."
    )


def check_taps(taps: Indices, series: Series) -> None:
    if not 0 < len(taps) <= MOST_TAPS:
        raise DataError(f"The lags give {len(taps):,} delayed signals, and a model takes 1 to {MOST_TAPS}.")
    longest, reach = int(np.diff(series.pieces).max()), int(taps[:, 1].max())
    if longest < reach + 3 or series.count < reach + len(taps) + 3:
        raise DataError(
            f"The records are too short for these lags: {len(taps)} delayed signals reach back {reach} samples, and "
            f"the longest stretch without a gap has {longest}."
        )


def chosen_taps(option: str, chosen: Any, taps: Indices, names: Sequence[str]) -> Indices:
    """Positions among the taps, for a list of signals such as "speed" and single lags such as "speed[t-2]"."""
    if chosen is None:
        return np.arange(len(taps))
    labels = [f"{names[signal]}[t{-lag or ''}]" for signal, lag in taps]
    positions = set()
    for wanted in [chosen] if isinstance(chosen, str) else chosen:
        found = {i for i, (signal, _) in enumerate(taps) if wanted in (names[signal], labels[i])}
        if not found:
            raise DataError(f"{option} names {wanted!r}, but the lags give only {listed(labels, 20)}.")
        positions |= found
    if not positions:
        raise DataError(f"{option} must name at least one of {listed(labels, 20)}.")
    return np.array(sorted(positions), np.int64)
