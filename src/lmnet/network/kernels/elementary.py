"""An exponential that vectorises, which a call into the C library does not, and the sigmoid built on it."""

import numpy as np

from lmnet.network.kernels.compile import inner

# Beyond this a gate is 0 or 1 to rounding, and products of gates stay clear of the slow subnormal numbers.
GATE_LIMIT = 40.0
_ROUNDER = 1.5 * 2.0**52


@inner
def exp(x: float) -> float:
    """exp(x) to 4e-16 for x up to 700. Below −300 it stays at exp(−300), so that products remain normal numbers."""
    x = x if x > -300.0 else -300.0
    shifted = x * 1.4426950408889634 + _ROUNDER
    whole = shifted - _ROUNDER
    r = (x - whole * 6.93147180369123816490e-01) - whole * 1.90821492927058770002e-10
    r2 = r * r
    r4 = r2 * r2
    low = (1.0 + r) + r2 * (1 / 2 + r * (1 / 6))
    middle = (1 / 24 + r * (1 / 120)) + r2 * (1 / 720 + r * (1 / 5040))
    high = (1 / 40320 + r * (1 / 362880)) + r2 * (1 / 3628800 + r * (1 / 39916800)) + r4 * (1 / 479001600)
    # The low bits of `shifted` hold the power of two, which moves into the exponent field.
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    return (low + r4 * (middle + r4 * high)) * power


@inner
def clip(x: float, lower: float, upper: float) -> float:
    x = x if x > lower else lower
    return x if x < upper else upper


@inner
def sigmoid(x: float) -> float:
    return 1.0 / (1.0 + exp(-clip(x, -GATE_LIMIT, GATE_LIMIT)))
