"""The stages of one member's evaluation. An entry of `work` is a float for one data row, or lanes for a block.

`integers`, `floats` and `work` are pointers, and `header` points to the member's header.
"""

from typing import Any

import numba
import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels import lanes
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner
from lmnet.network.kernels.elementary import GATE_LIMIT
from lmnet.network.kernels.lanes import if_below

_ROUNDER = 1.5 * 2.0**52
# A large part that is called once is spliced into its caller, or it would be optimised anew at each level of calls.
spliced = numba.njit(inline="always")


@inner
def _exp(x: Any) -> Any:
    """exp(x) for |x| up to 700, as 2ⁿ times the Chebyshev polynomial of degree ten for the remainder."""
    shifted = x * 1.4426950408889634 + _ROUNDER
    r = x - (shifted - _ROUNDER) * 0.6931471805599453
    p = 2.480148544815057e-05 + r * (2.7640194893802356e-06 + r * 2.7632652169579545e-07)
    p = 0.008333333385695266 + r * (0.001388888895234707 + r * (0.00019841170236135905 + r * p))
    p = 0.5000000000000019 + r * (0.16666666666554325 + r * (0.041666666666487974 + r * p))
    return lanes.add_to_exponent(1.0 + r * (1.0000000000000067 + r * p), shifted)


@inner
def _clip(x: Any, lower: float, upper: float) -> Any:
    x = if_below(lower, x, x, lower)
    return if_below(x, upper, x, upper)


@inner
def weighted_sum(integers: Any, rows: int, floats: Any, weights: int, count: int, work: Any) -> Any:
    """w[0] + Σ w[1 + i] · work[row[i]], with the rows and w at the given positions."""
    total = floats[weights]
    for i in range(count):
        total += floats[weights + 1 + i] * work[integers[rows + i]]
    return total


@spliced
def scale_inputs(integers: Any, floats: Any, header: Any, X: Array, first: int, n: int, work: Any) -> None:
    """Reads n rows of X from `first` on. A value that is not finite turns the probe row into NaN."""
    count, scaling = header[at.N_SCALED], header[at.SCALING_AT]
    for j in range(count):
        source, cells = np.uint64(integers[header[at.SOURCES_AT] + j]), lanes.cells(work, at.SCALED_ROW + j)
        if n == lanes.width(work):
            for r in range(lanes.width(work)):
                cells[r] = X[np.uint64(first + r), source]
        else:
            for r in range(lanes.width(work)):
                cells[r] = X[np.uint64(first + r if r < n else first), source]
    for j in range(count):
        x = work[at.SCALED_ROW + j]
        work[at.PROBE_ROW] += 0.0 * x
        scaled = (x - floats[scaling + 2 * j]) * floats[scaling + 2 * j + 1]
        work[at.SCALED_ROW + j] = _clip(scaled, -at.FEATURE_LIMIT, at.FEATURE_LIMIT)


@spliced
def all_finite(work: Any) -> bool:
    total = 0.0
    for r in range(lanes.width(work)):
        total += lanes.cells(work, at.PROBE_ROW)[r]
    return total == 0.0


@inner
def find_piece(integers: Any, floats: Any, header: Any, warp: int, work: Any) -> Any:
    """A warp's row, each value's distance from the origin of its piece, and that piece's four coefficients."""
    entry = header[at.WARPS_AT] + 3 * warp
    row, count, knots = at.SCALED_ROW + integers[entry], integers[entry + 1], integers[entry + 2]
    s, p = work[row], knots + count
    origin, a, b, c, d = floats[p], floats[p + 1], floats[p + 2], floats[p + 3], floats[p + 4]
    for k in range(count):
        knot, p = floats[knots + k], p + 5
        origin = if_below(s, knot, origin, knot)
        a, b = if_below(s, knot, a, floats[p + 1]), if_below(s, knot, b, floats[p + 2])
        c, d = if_below(s, knot, c, floats[p + 3]), if_below(s, knot, d, floats[p + 4])
    return row, s - origin, a, b, c, d


@spliced
def make_features(integers: Any, floats: Any, header: Any, work: Any) -> None:
    """From scaled inputs to warped and mixed features, their products and the clipped scheduling variables."""
    for warp in range(header[at.N_WARPS]):
        row, t, a, b, c, d = find_piece(integers, floats, header, warp, work)
        work[row] = a + t * (b + t * (c + t * d))
    scaled = header[at.N_SCALED]
    for j in range(header[at.N_MIXED]):
        rows, weights = header[at.MIXED_FROM_AT], header[at.MIXING_AT] + j * (scaled + 1)
        work[header[at.FEATURE_ROW] + j] = weighted_sum(integers, rows, floats, weights, scaled, work)
    for k in range(header[at.N_PRODUCTS]):
        factors = header[at.PRODUCTS_AT] + 2 * k
        work[header[at.PRODUCT_ROW] + k] = work[integers[factors]] * work[integers[factors + 1]]
    for j in range(header[at.GATE_ROW] - header[at.CLIPPED_ROW]):
        z, bounds = work[integers[header[at.SCHEDULE_AT] + j]], header[at.BOUNDS_AT] + 2 * j
        work[header[at.CLIPPED_ROW] + j] = _clip(z, floats[bounds], floats[bounds + 1])


@spliced
def _tree_validities(integers: Any, floats: Any, header: Any, work: Any) -> None:
    size, gates, first = header[at.N_SCHEDULED], header[at.GATE_ROW], header[at.VALIDITY_ROW]
    for k in range(first - gates):
        weights = header[at.PARTITION_AT] + k * (size + 1)
        work[gates + k] = weighted_sum(integers, header[at.Z_AT], floats, weights, size, work)
    for row in range(gates, first):
        work[row] = 1.0 / (1.0 + _exp(_clip(0.0 - work[row], -GATE_LIMIT, GATE_LIMIT)))
    work[first] = 1.0
    for k in range(first - gates):
        old = first + integers[header[at.SPLITS_AT] + k]
        parent, gate = work[old], work[gates + k]
        work[old], work[first + k + 1] = parent * (1.0 - gate), parent * gate


@spliced
def _gaussian_validities(integers: Any, floats: Any, header: Any, work: Any) -> None:
    """Distances count from the nearest centre, so that the sum to divide by is at least one."""
    size, z, first, end = header[at.N_SCHEDULED], header[at.Z_AT], header[at.VALIDITY_ROW], header[at.END_ROW]
    position, nearest = header[at.PARTITION_AT], np.inf if header[at.NORMALISED] else 0.0
    for row in range(first, end):
        distance = 0.0
        if header[at.KIND] == at.FULL_GAUSSIANS:
            for _ in range(size):
                step = weighted_sum(integers, z, floats, position, size, work)
                distance, position = distance + step * step, position + size + 1
        else:
            for j in range(size):
                step = floats[position] + floats[position + 1] * work[integers[z + j]]
                distance, position = distance + step * step, position + 2
        work[row], nearest = distance, if_below(distance, nearest, distance, nearest)
    total = 0.0
    for row in range(first, end):
        # The floor keeps products of validities clear of the slow subnormal numbers.
        exponent = 0.5 * (nearest - work[row])
        basis = _exp(if_below(-300.0, exponent, exponent, -300.0))
        work[row], total = basis, total + basis
    if header[at.NORMALISED]:
        share = 1.0 / total
        for row in range(first, end):
            work[row] *= share


@spliced
def make_validities(integers: Any, floats: Any, header: Any, work: Any) -> None:
    if header[at.KIND] == at.TREE:
        _tree_validities(integers, floats, header, work)
    else:
        _gaussian_validities(integers, floats, header, work)


@inner
def coefficients_at(integers: Any, header: Any, regime: int, output: int) -> int:
    return header[at.COEFFICIENTS_AT] + (regime * integers[at.N_OUTPUTS] + output) * (header[at.N_TERMS] + 1)


@spliced
def blend(integers: Any, floats: Any, header: Any, output: int, work: Any) -> Any:
    """One output of the member."""
    total = 0.0
    for m in range(header[at.N_REGIMES]):
        weights = coefficients_at(integers, header, m, output)
        local = weighted_sum(integers, header[at.TERMS_AT], floats, weights, header[at.N_TERMS], work)
        total += work[header[at.VALIDITY_ROW] + m] * local
    return total
