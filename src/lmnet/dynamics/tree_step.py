"""One step of a tree of linear models. A single row leaves nothing to vectorise but the gates and models themselves."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import inner
from lmnet.network.kernels.elementary import sigmoid


def tree_matrix(gates: Array, coefficients: Array) -> Array:
    """(1 + taps, gates + outputs · regimes), from gates (gates, 1 + taps) and coefficients (regimes, outputs, 1 + taps)."""
    return np.ascontiguousarray(np.vstack([gates, *coefficients.transpose(1, 0, 2)]).T)


@inner
def tree_step(matrix: Array, splits: Any, v: Array, sums: Array, validity: Array, out: Array) -> None:
    """Fills `out` and `validity`, and leaves the gates' values first in `sums`."""
    gates, taps = len(splits), len(matrix) - 1
    for c in range(matrix.shape[1]):
        sums[c] = matrix[0, c]
    for j in range(0, taps - 3, 4):
        a, b, d, e = v[j], v[j + 1], v[j + 2], v[j + 3]
        for c in range(matrix.shape[1]):
            sums[c] += (a * matrix[j + 1, c] + b * matrix[j + 2, c]) + (d * matrix[j + 3, c] + e * matrix[j + 4, c])
    for j in range(taps & ~3, taps):
        a = v[j]
        for c in range(matrix.shape[1]):
            sums[c] += a * matrix[j + 1, c]
    for k in range(gates):
        sums[k] = sigmoid(sums[k])
    validity[0] = 1.0
    for k in range(gates):
        old = np.uint64(splits[k])
        validity[k + 1] = validity[old] * sums[k]
        validity[old] *= 1.0 - sums[k]
    for i in range(len(out)):
        total = 0.0
        for m in range(gates + 1):
            total += validity[m] * sums[np.uint64(gates + i * (gates + 1) + m)]
        out[i] = total
