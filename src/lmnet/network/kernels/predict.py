"""Kernels that evaluate a packed network."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels import layout as at
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.stages import blend, make_features, make_validities, read, scale_inputs


@inner
def predict_block(integers: Any, floats: Array, X: Array, out: Array, work: Array, first: int, n: int) -> bool:
    """out[first : first + n] from the same rows of X. The last member's stages stay in `work`.

    Simulation kernels call this with the constant n = 1. It returns whether the inputs that it read were finite.
    """
    outputs = read(integers, at.N_OUTPUTS)
    finite = True
    for member in range(read(integers, at.N_MEMBERS)):
        header = integers[at.NETWORK_HEADER + member * at.MEMBER_HEADER :]
        finite &= scale_inputs(integers, floats, header, X, first, work, n)
        make_features(integers, floats, header, work, n)
        make_validities(integers, floats, header, work, n)
        for output in range(outputs):
            blend(integers, floats, header, output, work, n)
            offset, scale = floats[output], floats[outputs + output]
            for r in range(n):
                row = np.uint64(first + r)
                out[row, output] = (out[row, output] if member else offset) + scale * work[at.SUM_ROW, r]
    return finite


@kernel
def predict_rows(integers: Any, floats: Array, X: Array, out: Array, work: Array, stage: int, kept: Array) -> bool:
    """Fills `out`. If `kept` has rows, it gets the scratch rows from `stage` on, with a column for each row of X."""
    finite = True
    for first in range(0, len(X), at.BLOCK):
        n = min(at.BLOCK, len(X) - first)
        finite &= predict_block(integers, floats, X, out, work, first, n)
        for row in range(len(kept)):
            for r in range(n):
                kept[row, np.uint64(first + r)] = work[stage + row, r]
    return finite
