"""Criteria that weigh fit against size, and choices that rounding cannot turn."""

import math

from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief

# Normal equations resolve no mean squared error below this, for a target of variance one.
ERROR_FLOOR = 1e-14


def aicc(squared_error: float, rows: float, parameters: float) -> float:
    """The corrected Akaike criterion. The noise variance counts as one more parameter."""
    k = parameters + 1
    if k >= rows - 1 - 1e-6:
        return math.inf
    return rows * math.log(max(squared_error / rows, ERROR_FLOOR)) + 2 * k + 2 * k * (k + 1) / (rows - k - 1)


@brief
def first_lowest(values: Array, slack: float) -> int:
    """The position of the lowest value. Of those that only rounding or `slack` tells apart, the first wins."""
    lowest = math.inf
    for value in values:
        lowest = value if value < lowest else lowest
    for index in range(len(values)):
        if values[index] <= lowest + 1e-8 * abs(lowest) + slack:
            return index
    return 0
