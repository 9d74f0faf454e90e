"""Checks of the options that estimators share."""

import math
import time
from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state

from lmnet.errors import DataError
from lmnet.estimators.coding import position_of
from lmnet.network import Variable

Columns = Sequence[str | int] | None


def count_option(name: str, value: Any, least: int = 1) -> int | None:
    if value is not None and (not isinstance(value, Integral) or int(value) < least):
        raise DataError(f"{name}={value!r} must be a whole number, at least {least}.")
    return None if value is None else int(value)


def deadline_of(time_limit: Any) -> float:
    """On time.monotonic."""
    if time_limit is not None and not (isinstance(time_limit, Real) and float(time_limit) >= 0):
        raise DataError(f"time_limit={time_limit!r} must be a number of seconds, and not negative.")
    return math.inf if time_limit is None else time.monotonic() + float(time_limit)


def seed_of(random_state: Any) -> int:
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    raise DataError(f"random_state={random_state!r} must be a whole number from 0, a NumPy generator or None.")


def columns_option(name: str, columns: Any, inputs: Sequence[Variable]) -> list[int] | None:
    if columns is None:
        return None
    return sorted({position_of(column, inputs, name) for column in ([columns] if np.ndim(columns) == 0 else columns)})


def plain(value: Any) -> Any:
    """An option in the types that a model file holds."""
    if isinstance(value, range | set | frozenset | pd.Index | pd.Series):
        return [plain(item) for item in value]
    if type(value) in (list, tuple):
        return type(value)(plain(item) for item in value)
    if isinstance(value, dict):
        return {plain(key): plain(item) for key, item in value.items()}
    return value.item() if isinstance(value, np.generic) else value
