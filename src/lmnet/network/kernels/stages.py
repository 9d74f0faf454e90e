"""The stages of one member's evaluation, on the first n columns of the scratch array. `header` is the member's."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner
from lmnet.network.kernels.elementary import clip, exp, sigmoid


@inner
def read(integers: Any, position: int) -> int:
    """An unsigned entry as a signed one, which the compiler then knows is no index from the end."""
    return np.int64(integers[np.uint64(position)])  # type: ignore[return-value]


@inner
def padded(count: int) -> int:
    return (count + 3) & ~3 if count else 4


@inner
def weighted_sum(
    integers: Any, rows: int, floats: Array, weights: int, count: int, work: Array, to: int, n: int
) -> None:
    """work[to] = w[0] + Σ w[1 + i] · work[row[i]], with the rows and w at the given positions. Four terms a pass."""
    start = floats[np.uint64(weights)]
    for r in range(n):
        work[to, r] = start
    for i in range(0, count, 4):
        a, b = read(integers, rows + i), read(integers, rows + i + 1)
        c, d = read(integers, rows + i + 2), read(integers, rows + i + 3)
        wa, wb = floats[np.uint64(weights + i + 1)], floats[np.uint64(weights + i + 2)]
        wc, wd = floats[np.uint64(weights + i + 3)], floats[np.uint64(weights + i + 4)]
        for r in range(n):
            work[to, r] += (wa * work[a, r] + wb * work[b, r]) + (wc * work[c, r] + wd * work[d, r])


@inner
def scale_inputs(integers: Any, floats: Array, header: Any, X: Array, first: int, work: Array, n: int) -> bool:
    """Returns whether the inputs that it read were all finite."""
    finite = True
    for j in range(read(header, at.N_SCALED)):
        source = read(integers, read(header, at.SOURCES_AT) + j)
        offset, scale = floats[read(header, at.SCALING_AT) + 2 * j], floats[read(header, at.SCALING_AT) + 2 * j + 1]
        for r in range(n):
            work[at.SCALED_ROW + j, r] = X[np.uint64(first + r), source]
        for r in range(n):
            x = work[at.SCALED_ROW + j, r]
            finite &= abs(x) < np.inf
            work[at.SCALED_ROW + j, r] = clip((x - offset) * scale, -at.FEATURE_LIMIT, at.FEATURE_LIMIT)
    return finite


@inner
def find_pieces(integers: Any, floats: Array, header: Any, warp: int, work: Array, n: int) -> tuple[int, int]:
    """Leaves each value's piece number in the spare row. Returns the warp's row and the position of its pieces."""
    entry = read(header, at.WARPS_AT) + 3 * warp
    row, count, knots = at.SCALED_ROW + read(integers, entry), read(integers, entry + 1), read(integers, entry + 2)
    for r in range(n):
        work[at.SPARE_ROW, r] = 0.0
    for k in range(count):
        knot = floats[knots + k]
        for r in range(n):
            work[at.SPARE_ROW, r] += 1.0 if work[row, r] >= knot else 0.0
    return row, knots + count


@inner
def make_features(integers: Any, floats: Array, header: Any, work: Array, n: int) -> None:
    """From scaled inputs to warped and mixed features, their products and the clipped scheduling variables."""
    for warp in range(read(header, at.N_WARPS)):
        row, pieces = find_pieces(integers, floats, header, warp, work, n)
        for r in range(n):
            p = pieces + 5 * np.int64(np.uint32(work[at.SPARE_ROW, r]))
            t = work[row, r] - floats[p]
            work[row, r] = floats[p + 1] + t * (floats[p + 2] + t * (floats[p + 3] + t * floats[p + 4]))
    scaled = read(header, at.N_SCALED)
    for j in range(read(header, at.N_MIXED)):
        weights, to = read(header, at.MIXING_AT) + j * (padded(scaled) + 1), read(header, at.FEATURE_ROW) + j
        weighted_sum(integers, read(header, at.MIXED_FROM_AT), floats, weights, scaled, work, to, n)
    for k in range(read(header, at.N_PRODUCTS)):
        factors, to = read(header, at.PRODUCTS_AT) + 2 * k, read(header, at.PRODUCT_ROW) + k
        a, b = read(integers, factors), read(integers, factors + 1)
        for r in range(n):
            work[to, r] = work[a, r] * work[b, r]
    for j in range(read(header, at.GATE_ROW) - read(header, at.CLIPPED_ROW)):
        row, to = read(integers, read(header, at.SCHEDULE_AT) + j), read(header, at.CLIPPED_ROW) + j
        lower, upper = floats[read(header, at.BOUNDS_AT) + 2 * j], floats[read(header, at.BOUNDS_AT) + 2 * j + 1]
        for r in range(n):
            work[to, r] = clip(work[row, r], lower, upper)


@inner
def tree_validities(integers: Any, floats: Array, header: Any, work: Array, n: int) -> None:
    size, gates = read(header, at.N_SCHEDULED), read(header, at.N_REGIMES) - 1
    first_gate, first = read(header, at.GATE_ROW), read(header, at.VALIDITY_ROW)
    for k in range(gates):
        weights = read(header, at.PARTITION_AT) + k * (padded(size) + 1)
        weighted_sum(integers, read(header, at.Z_AT), floats, weights, size, work, first_gate + k, n)
    for k in range(gates):
        for r in range(n):
            work[first_gate + k, r] = sigmoid(work[first_gate + k, r])
    for r in range(n):
        work[first, r] = 1.0
    for k in range(gates):
        old = first + read(integers, read(header, at.SPLITS_AT) + k)
        for r in range(n):
            parent, gate = work[old, r], work[first_gate + k, r]
            work[old, r] = parent * (1.0 - gate)
            work[first + k + 1, r] = parent * gate


@inner
def squared_distance(integers: Any, floats: Array, header: Any, regime: int, work: Array, to: int, n: int) -> None:
    size, z = read(header, at.N_SCHEDULED), read(header, at.Z_AT)
    for r in range(n):
        work[to, r] = 0.0
    if read(header, at.KIND) == at.FULL_GAUSSIANS:
        for j in range(size):
            weights = read(header, at.PARTITION_AT) + (regime * size + j) * (padded(size) + 1)
            weighted_sum(integers, z, floats, weights, size, work, at.SPARE_ROW, n)
            for r in range(n):
                work[to, r] += work[at.SPARE_ROW, r] * work[at.SPARE_ROW, r]
        return
    for j in range(0, size, 2):
        centre = read(header, at.PARTITION_AT) + regime * 2 * padded(size) + j
        metric = centre + padded(size)
        a, b = read(integers, z + j), read(integers, z + j + 1)
        ca, cb, ma, mb = floats[centre], floats[centre + 1], floats[metric], floats[metric + 1]
        for r in range(n):
            da, db = (work[a, r] - ca) * ma, (work[b, r] - cb) * mb
            work[to, r] = work[to, r] + da * da + db * db


@inner
def gaussian_validities(integers: Any, floats: Array, header: Any, work: Array, n: int) -> None:
    """Distances count from the nearest centre, so that the sum to divide by is at least one."""
    first, regimes, normalised = read(header, at.VALIDITY_ROW), read(header, at.N_REGIMES), read(header, at.NORMALISED)
    for m in range(regimes):
        squared_distance(integers, floats, header, m, work, first + m, n)
    for r in range(n):
        work[at.SPARE_ROW, r] = np.inf if normalised else 0.0
        work[at.SUM_ROW, r] = 0.0
    for m in range(regimes):
        for r in range(n):
            work[at.SPARE_ROW, r] = clip(work[first + m, r], 0.0, work[at.SPARE_ROW, r])
    for m in range(regimes):
        for r in range(n):
            basis = exp(0.5 * (work[at.SPARE_ROW, r] - work[first + m, r]))
            work[first + m, r] = basis
            work[at.SUM_ROW, r] += basis
    if normalised:
        for r in range(n):
            work[at.SUM_ROW, r] = 1.0 / work[at.SUM_ROW, r]
        for m in range(regimes):
            for r in range(n):
                work[first + m, r] *= work[at.SUM_ROW, r]


@inner
def make_validities(integers: Any, floats: Array, header: Any, work: Array, n: int) -> None:
    if read(header, at.KIND) == at.TREE:
        tree_validities(integers, floats, header, work, n)
    else:
        gaussian_validities(integers, floats, header, work, n)


@inner
def coefficients_at(integers: Any, header: Any, regime: int, output: int) -> int:
    index = regime * read(integers, at.N_OUTPUTS) + output
    return read(header, at.COEFFICIENTS_AT) + index * (padded(read(header, at.N_TERMS)) + 1)


@inner
def blend(integers: Any, floats: Array, header: Any, output: int, work: Array, n: int) -> None:
    """Leaves one output of the member in the sum row."""
    terms, count, first = read(header, at.TERMS_AT), read(header, at.N_TERMS), read(header, at.VALIDITY_ROW)
    for r in range(n):
        work[at.SUM_ROW, r] = 0.0
    for m in range(read(header, at.N_REGIMES)):
        weighted_sum(
            integers, terms, floats, coefficients_at(integers, header, m, output), count, work, at.SPARE_ROW, n
        )
        for r in range(n):
            work[at.SUM_ROW, r] += work[first + m, r] * work[at.SPARE_ROW, r]
