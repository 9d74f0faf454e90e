"""The exact Jacobian of a packed network, by running the stages backwards.

`pull` mirrors `work`: each of its rows is the derivative of the member's output by the same row of `work`.
"""

from typing import Any

from numba import float64

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels import lanes
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.lanes import if_below
from lmnet.network.kernels.signature import on_any_table
from lmnet.network.kernels.stages import (
    all_finite,
    coefficients_at,
    find_piece,
    make_features,
    make_validities,
    scale_inputs,
    spliced,
    weighted_sum,
)


@inner
def _spread(integers: Any, rows: int, floats: Any, weights: int, count: int, by: Any, pull: Any) -> None:
    """The reverse of `weighted_sum`, given the derivative `by` its result."""
    for i in range(count):
        pull[integers[rows + i]] += floats[weights + 1 + i] * by


@spliced
def _pull_local_models(integers: Any, floats: Any, header: Any, output: int, work: Any, pull: Any) -> Any:
    """Returns the member's output."""
    terms, count, first, total = header[at.TERMS_AT], header[at.N_TERMS], header[at.VALIDITY_ROW], 0.0
    for m in range(header[at.N_REGIMES]):
        weights = coefficients_at(integers, header, m, output)
        _spread(integers, terms, floats, weights, count, work[first + m], pull)
        # Kept times the validity, as the derivative by its logarithm.
        pull[first + m] = work[first + m] * weighted_sum(integers, terms, floats, weights, count, work)
        total += pull[first + m]
    return total


@spliced
def _pull_tree(integers: Any, floats: Any, header: Any, work: Any, pull: Any) -> None:
    size, first = header[at.N_SCHEDULED], header[at.VALIDITY_ROW]
    for k in range(header[at.N_REGIMES] - 2, -1, -1):
        old, new, gate = first + integers[header[at.SPLITS_AT] + k], first + k + 1, work[header[at.GATE_ROW] + k]
        by = pull[new] * (1.0 - gate) - pull[old] * gate
        pull[old] += pull[new]
        _spread(integers, header[at.Z_AT], floats, header[at.PARTITION_AT] + k * (size + 1), size, by, pull)


@spliced
def _pull_gaussians(integers: Any, floats: Any, header: Any, total: Any, work: Any, pull: Any) -> None:
    size, z, position = header[at.N_SCHEDULED], header[at.Z_AT], header[at.PARTITION_AT]
    full = header[at.KIND] == at.FULL_GAUSSIANS
    for row in range(header[at.VALIDITY_ROW], header[at.END_ROW]):
        by = (1.0 if header[at.NORMALISED] else 0.0) * work[row] * total - pull[row]
        for j in range(size):
            rows, count = (z, size) if full else (z + j, 1)
            step = weighted_sum(integers, rows, floats, position, count, work)
            _spread(integers, rows, floats, position, count, by * step, pull)
            position += count + 1


@spliced
def _pull_features(integers: Any, floats: Any, header: Any, work: Any, pull: Any) -> None:
    for j in range(header[at.GATE_ROW] - header[at.CLIPPED_ROW]):
        row, clipped = integers[header[at.SCHEDULE_AT] + j], header[at.CLIPPED_ROW] + j
        by = if_below(work[row], work[clipped], 0.0, pull[clipped])
        pull[row] += if_below(work[clipped], work[row], 0.0, by)
    for k in range(header[at.N_PRODUCTS] - 1, -1, -1):
        factors, by = header[at.PRODUCTS_AT] + 2 * k, pull[header[at.PRODUCT_ROW] + k]
        pull[integers[factors]] += by * work[integers[factors + 1]]
        pull[integers[factors + 1]] += by * work[integers[factors]]
    scaled = header[at.N_SCALED]
    for j in range(header[at.N_MIXED]):
        weights, by = header[at.MIXING_AT] + j * (scaled + 1), pull[header[at.FEATURE_ROW] + j]
        _spread(integers, header[at.MIXED_FROM_AT], floats, weights, scaled, by, pull)


@spliced
def _warp_slopes(integers: Any, floats: Any, header: Any, work: Any, slopes: Any) -> None:
    """The derivative of each warped feature by its input, found before the warps overwrite what they read."""
    for j in range(header[at.N_SCALED]):
        slopes[at.SCALED_ROW + j] = floats[header[at.SCALING_AT] + 2 * j + 1]
    for warp in range(header[at.N_WARPS]):
        row, t, _, b, c, d = find_piece(integers, floats, header, warp, work)
        slopes[row] *= b + t * (2.0 * c + 3.0 * t * d)


@kernel
def _jacobian(packed: Indices, values: Array, X: Array, out: Array, scratch: Array) -> bool:
    """Adds to `out`, (rows, outputs, inputs). `scratch` is three scratch arrays, one on top of the other."""
    integers, floats, third = lanes.pointer(packed, 0), lanes.pointer(values, 0), len(scratch) // 3
    work, pull, slopes = lanes.lanes_in(scratch, 0), lanes.lanes_in(scratch, third), lanes.lanes_in(scratch, 2 * third)
    _, outputs, inputs = out.shape
    work[at.PROBE_ROW] = 0.0
    for first in range(0, len(X), lanes.WIDTH):
        n = lanes.WIDTH if first + lanes.WIDTH < len(X) else len(X) - first
        for member in range(integers[at.N_MEMBERS]):
            header = lanes.pointer(packed, at.NETWORK_HEADER + member * at.MEMBER_HEADER)
            scale_inputs(integers, floats, header, X, first, n, work)
            _warp_slopes(integers, floats, header, work, slopes)
            make_features(integers, floats, header, work)
            make_validities(integers, floats, header, work)
            for output in range(outputs):
                for row in range(header[at.GATE_ROW]):
                    pull[row] = 0.0
                total = _pull_local_models(integers, floats, header, output, work, pull)
                if header[at.KIND] == at.TREE:
                    _pull_tree(integers, floats, header, work, pull)
                else:
                    _pull_gaussians(integers, floats, header, total, work, pull)
                _pull_features(integers, floats, header, work, pull)
                for j in range(header[at.N_SCALED]):
                    work[at.SPARE_ROW] = floats[outputs + output] * slopes[at.SCALED_ROW + j] * pull[at.SCALED_ROW + j]
                    to = lanes.pointer(out, (first * outputs + output) * inputs + integers[header[at.SOURCES_AT] + j])
                    for r in range(n):
                        to[r * outputs * inputs] += lanes.cells(work, at.SPARE_ROW)[r]
    return all_finite(work)


jacobian_kernel = on_any_table(_jacobian, float64[:, :, ::1], float64[:, ::1])
