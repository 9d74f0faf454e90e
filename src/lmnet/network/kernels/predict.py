"""Kernels that evaluate a packed network."""

from typing import Any

import numpy as np
from numba import float64, int64

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels import lanes
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.signature import on_any_table
from lmnet.network.kernels.stages import all_finite, blend, make_features, make_validities, scale_inputs, spliced


@spliced
def _evaluate(packed: Indices, values: Array, X: Array, out: Array, work: Any, first: int, n: int) -> None:
    integers, floats = lanes.pointer(packed, 0), lanes.pointer(values, 0)
    outputs, cells = integers[at.N_OUTPUTS], lanes.cells(work, at.SPARE_ROW)
    for member in range(integers[at.N_MEMBERS]):
        header = lanes.pointer(packed, at.NETWORK_HEADER + member * at.MEMBER_HEADER)
        scale_inputs(integers, floats, header, X, first, n, work)
        make_features(integers, floats, header, work)
        make_validities(integers, floats, header, work)
        for output in range(outputs):
            work[at.SPARE_ROW] = floats[outputs + output] * blend(integers, floats, header, output, work)
            to, offset = lanes.pointer(out, first * outputs + output), floats[output]
            for r in range(n):
                to[r * outputs] = (to[r * outputs] if member else offset) + cells[r]


@inner
def predict_block(integers: Indices, floats: Array, X: Array, out: Array, scratch: Array, first: int, n: int) -> bool:
    """out[first : first + n] from the same rows of X, one at a time, as a simulation needs them.

    `scratch` is `Packed.work(1)`. It returns whether the inputs that it read were finite.
    """
    work = lanes.pointer(scratch, 0)
    work[at.PROBE_ROW] = 0.0
    for row in range(first, first + n):
        _evaluate(integers, floats, X, out, work, row, 1)
    return all_finite(work)


@kernel
def _predict(integers: Indices, floats: Array, X: Array, out: Array, scratch: Array, stage: int, kept: Array) -> bool:
    """Fills `out`. If `kept` has rows, it gets the scratch rows from `stage` on, with a column for each row of X."""
    work = lanes.lanes_in(scratch, 0)
    work[at.PROBE_ROW] = 0.0
    for first in range(0, len(X), lanes.WIDTH):
        n = lanes.WIDTH if first + lanes.WIDTH < len(X) else len(X) - first
        _evaluate(integers, floats, X, out, work, first, n)
        for row in range(len(kept)):
            for r in range(n):
                kept[row, np.uint64(first + r)] = lanes.cells(work, stage + row)[r]
    return all_finite(work)


predict_kernel = on_any_table(_predict, float64[:, ::1], float64[:, ::1], int64, float64[:, ::1])
