"""The controls of the operating point. They are the browser's own, as Dash's would add 15 ms to every move."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from lmnet.network import Variable
from lmnet.network.arrays import Array


class Slider(NamedTuple):
    variable: Variable
    low: float
    high: float
    step: float
    value: float


def sliders_for(inputs: Sequence[Variable], moved: Mapping[str, Any]) -> list[Slider]:
    """`moved` has a number or a level for each name that the user has set, perhaps with another model."""
    return [_slider(one, moved.get(one.name)) for one in inputs]


def point_of(sliders: Sequence[Slider]) -> Array:
    return np.array([one.value for one in sliders], float)


def _slider(variable: Variable, value: Any) -> Slider:
    if variable.levels or variable.low == variable.high:
        code = variable.levels.index(value) if value in variable.levels else variable.typical
        return Slider(variable, variable.low, variable.high, 1, code)
    # Round steps, 100 to 1,000 of them, and ends that are whole steps.
    digits = 2 - math.floor(math.log10(variable.high - variable.low))
    step = round(10.0**-digits, digits)
    low, high = math.floor(variable.low / step + 1e-6) * step, math.ceil(variable.high / step - 1e-6) * step
    usable = isinstance(value, int | float) and math.isfinite(value)
    start = value if usable else round(variable.typical, digits)
    return Slider(variable, round(low, digits), round(high, digits), step, start)
