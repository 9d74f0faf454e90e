"""One step of a tree of linear models. A single row leaves nothing to vectorise but the gates and models themselves."""

from typing import Any

import numpy as np

from lmnet.network import Network, TreePartition
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import inner
from lmnet.network.kernels.elementary import sigmoid


def tree_matrix(gates: Array, coefficients: Array) -> Array:
    """(1 + taps, gates + outputs · regimes) laid flat, from coefficients of the shape (regimes, outputs, 1 + taps)."""
    return np.vstack([gates, *coefficients.transpose(1, 0, 2)]).T.ravel()


@inner
def tree_step(matrix: Array, taps: int, splits: Any, v: Array, sums: Array, validity: Array, out: Array) -> None:
    """Fills `out` and `validity`, and leaves the gates' values first in `sums`. The matrix is flat."""
    gates = len(splits)
    columns = gates + len(out) * (gates + 1)
    width = np.uint64(columns)
    for c in range(columns):
        sums[c] = matrix[c]
    for j in range(0, taps - 3, 4):
        a, b, d, e, row = v[j], v[j + 1], v[j + 2], v[j + 3], np.uint64((j + 1) * columns)
        for c in range(columns):
            at = row + np.uint64(c)
            far = at + width + width
            sums[c] += (a * matrix[at] + b * matrix[at + width]) + (d * matrix[far] + e * matrix[far + width])
    for j in range(taps & ~3, taps):
        a, row = v[j], np.uint64((j + 1) * columns)
        for c in range(columns):
            sums[c] += a * matrix[row + np.uint64(c)]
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


def packed_trees(network: Network) -> tuple[Indices, Array] | None:
    """The members for `forest_step`, or None unless all are trees of linear models of plainly scaled inputs.

    A member keeps only the outputs that it adds to. Its integers are its counts of taps, gates and outputs, then its
    sources, splits and outputs. Its floats are its offsets, its scales and its `tree_matrix`.
    """
    integers, floats = [np.array([len(network.members)])], [network.offset]
    for member in network.members:
        inputs, partition = member.input_map, member.partition
        plain = not inputs.warps and inputs.mixing is None and all(len(term) <= 1 for term in member.terms)
        if not (plain and isinstance(partition, TreePartition) and partition.bounds is None):
            return None
        unit = np.eye(1 + len(inputs.sources))
        gates = partition.gates @ unit[np.append(0, 1 + partition.schedule)]
        local = member.coefficients @ unit[[1 + term[0] if term else 0 for term in member.terms]]
        outputs = np.flatnonzero(local.any(axis=(0, 2)))
        local = (local * network.scale[:, None] / len(network.members))[:, outputs]
        integers += [
            np.array([len(inputs.sources), len(gates), len(outputs)]),
            inputs.sources,
            partition.splits,
            outputs,
        ]
        floats += [inputs.offset, inputs.scale, tree_matrix(gates, local)]
    return np.concatenate(integers).astype(np.int64), np.concatenate(floats)


@inner
def forest_step(integers: Any, floats: Array, v: Array, work: Array, out: Array) -> None:
    scaled, sums, validity, own = work[0], work[1], work[2], work[3]
    for i in range(len(out)):
        out[i] = floats[i]
    at, first = 1, len(out)
    for _ in range(integers[0]):
        taps, gates, outputs = integers[at], integers[at + 1], integers[at + 2]
        sources, numbers, columns = integers[at + 3 :], floats[first:], gates + outputs * (gates + 1)
        for j in range(taps):
            scaled[j] = (v[np.uint64(sources[j])] - numbers[j]) * numbers[np.uint64(taps + j)]
        tree_step(numbers[2 * taps :], taps, sources[taps : taps + gates], scaled, sums, validity, own[:outputs])
        for i in range(outputs):
            out[np.uint64(sources[np.uint64(taps + gates + i)])] += own[i]
        at, first = at + 3 + taps + gates + outputs, first + 2 * taps + (1 + taps) * columns
