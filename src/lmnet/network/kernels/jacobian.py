"""The exact Jacobian of a packed network, by running the stages backwards.

`pull` mirrors `work`: each of its rows is the derivative of the member's output by the same row of `work`.
"""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.stages import (
    coefficients_at,
    find_pieces,
    make_features,
    make_validities,
    padded,
    read,
    scale_inputs,
    weighted_sum,
)


@inner
def _spread(integers: Any, rows: int, floats: Array, weights: int, count: int, by: Array, pull: Array, n: int) -> None:
    """The reverse of `weighted_sum`, given the derivative `by` its result."""
    for i in range(count):
        row, weight = read(integers, rows + i), floats[weights + 1 + i]
        for r in range(n):
            pull[row, r] += weight * by[r]


@inner
def _pull_local_models(
    integers: Any, floats: Array, header: Any, output: int, work: Array, pull: Array, n: int
) -> None:
    terms, count, first = read(header, at.TERMS_AT), read(header, at.N_TERMS), read(header, at.VALIDITY_ROW)
    for m in range(read(header, at.N_REGIMES)):
        weights = coefficients_at(integers, header, m, output)
        weighted_sum(integers, terms, floats, weights, count, work, at.SPARE_ROW, n)
        _spread(integers, terms, floats, weights, count, work[first + m], pull, n)
        for r in range(n):
            # Kept times the validity, as the derivative by its logarithm.
            pull[first + m, r] = work[first + m, r] * work[at.SPARE_ROW, r]
            pull[at.SUM_ROW, r] += pull[first + m, r]


@inner
def _pull_tree(integers: Any, floats: Array, header: Any, work: Array, pull: Array, n: int) -> None:
    size, first = read(header, at.N_SCHEDULED), read(header, at.VALIDITY_ROW)
    for k in range(read(header, at.N_REGIMES) - 2, -1, -1):
        old, new, gate = first + read(integers, read(header, at.SPLITS_AT) + k), first + k + 1, header[at.GATE_ROW] + k
        for r in range(n):
            pull[gate, r] = pull[new, r] * (1.0 - work[gate, r]) - pull[old, r] * work[gate, r]
        for r in range(n):
            pull[old, r] += pull[new, r]
        weights = read(header, at.PARTITION_AT) + k * (padded(size) + 1)
        _spread(integers, read(header, at.Z_AT), floats, weights, size, pull[gate], pull, n)


@inner
def _pull_gaussians(integers: Any, floats: Array, header: Any, work: Array, pull: Array, n: int) -> None:
    size, z, first = read(header, at.N_SCHEDULED), read(header, at.Z_AT), read(header, at.VALIDITY_ROW)
    normalised = float(read(header, at.NORMALISED))
    for m in range(read(header, at.N_REGIMES)):
        for r in range(n):
            pull[first + m, r] -= normalised * work[first + m, r] * pull[at.SUM_ROW, r]
        for j in range(size):
            if read(header, at.KIND) == at.FULL_GAUSSIANS:
                weights = read(header, at.PARTITION_AT) + (m * size + j) * (padded(size) + 1)
                weighted_sum(integers, z, floats, weights, size, work, at.SPARE_ROW, n)
                for r in range(n):
                    work[at.SPARE_ROW, r] *= -pull[first + m, r]
                _spread(integers, z, floats, weights, size, work[at.SPARE_ROW], pull, n)
            else:
                position = read(header, at.PARTITION_AT) + m * 2 * padded(size) + j
                row, centre, metric = read(integers, z + j), floats[position], floats[position + padded(size)]
                for r in range(n):
                    pull[row, r] -= pull[first + m, r] * (work[row, r] - centre) * metric * metric


@inner
def _pull_features(integers: Any, floats: Array, header: Any, work: Array, pull: Array, n: int) -> None:
    for j in range(read(header, at.GATE_ROW) - read(header, at.CLIPPED_ROW)):
        row, clipped = read(integers, read(header, at.SCHEDULE_AT) + j), read(header, at.CLIPPED_ROW) + j
        for r in range(n):
            pull[row, r] += pull[clipped, r] if work[clipped, r] == work[row, r] else 0.0
    for k in range(read(header, at.N_PRODUCTS) - 1, -1, -1):
        factors, product = read(header, at.PRODUCTS_AT) + 2 * k, read(header, at.PRODUCT_ROW) + k
        for side in range(2):
            row, other = read(integers, factors + side), read(integers, factors + 1 - side)
            for r in range(n):
                pull[row, r] += pull[product, r] * work[other, r]
    scaled = read(header, at.N_SCALED)
    for j in range(read(header, at.N_MIXED)):
        weights, by = read(header, at.MIXING_AT) + j * (padded(scaled) + 1), pull[read(header, at.FEATURE_ROW) + j]
        _spread(integers, read(header, at.MIXED_FROM_AT), floats, weights, scaled, by, pull, n)


@inner
def _pull_warps(integers: Any, floats: Array, header: Any, unwarped: Array, pull: Array, n: int) -> None:
    for warp in range(read(header, at.N_WARPS)):
        row, pieces = find_pieces(integers, floats, header, warp, unwarped, n)
        for r in range(n):
            p = pieces + 5 * np.int64(np.uint32(unwarped[at.SPARE_ROW, r]))
            t = unwarped[row, r] - floats[p]
            pull[row, r] *= floats[p + 2] + t * (2.0 * floats[p + 3] + 3.0 * t * floats[p + 4])


@kernel
def jacobian_rows(integers: Any, floats: Array, X: Array, out: Array, scratch: Array) -> bool:
    """Adds to `out`, (rows, outputs, inputs). `scratch` is three scratch arrays, one on top of the other."""
    third = len(scratch) // 3
    work, pull, unwarped = scratch[:third], scratch[third : 2 * third], scratch[2 * third :]
    outputs = read(integers, at.N_OUTPUTS)
    finite = True
    for first in range(0, len(X), at.BLOCK):
        n = min(at.BLOCK, len(X) - first)
        for member in range(read(integers, at.N_MEMBERS)):
            header = integers[at.NETWORK_HEADER + member * at.MEMBER_HEADER :]
            finite &= scale_inputs(integers, floats, header, X, first, work, n)
            for row in range(at.SCALED_ROW, at.SCALED_ROW + read(header, at.N_SCALED)):
                for r in range(n):
                    unwarped[row, r] = work[row, r]
            make_features(integers, floats, header, work, n)
            make_validities(integers, floats, header, work, n)
            for output in range(outputs):
                for row in range(read(header, at.GATE_ROW)):
                    for r in range(n):
                        pull[row, r] = 0.0
                _pull_local_models(integers, floats, header, output, work, pull, n)
                if read(header, at.KIND) == at.TREE:
                    _pull_tree(integers, floats, header, work, pull, n)
                else:
                    _pull_gaussians(integers, floats, header, work, pull, n)
                _pull_features(integers, floats, header, work, pull, n)
                _pull_warps(integers, floats, header, unwarped, pull, n)
                for j in range(read(header, at.N_SCALED)):
                    source = read(integers, read(header, at.SOURCES_AT) + j)
                    scale = floats[outputs + output] * floats[read(header, at.SCALING_AT) + 2 * j + 1]
                    for r in range(n):
                        out[np.uint64(first + r), output, source] += scale * pull[at.SCALED_ROW + j, r]
    return finite
