"""The recursions of training through the simulation: the run, its gradient backwards, its sensitivities forwards.

An entry of the table is a float for one segment, or lanes for many that run side by side. `course.py` has its columns.
"""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array
from lmnet.network.kernels import lanes, stages
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.elementary import GATE_LIMIT

# Keeps decaying sensitivities clear of the slow subnormal numbers.
_TINY = 1e-100
# The entries of `layout`. For each tap there follows where it stands, from the start of the present row.
HEIGHT, INPUTS, WIDTH, OUTPUTS, TAPS, MEMORY, BACK = range(7)


@inner
def _evaluate(layout: Any, matrix: Any, splits: Any, table: Any, row: int, work: Any) -> None:
    """`work` gets the validities, the gates' values, each output's local models and the taps."""
    gates, taps = len(splits), layout[TAPS]
    columns = gates + layout[WIDTH] * (gates + 1)
    sums, v = gates + 1, gates + 1 + columns
    for j in range(taps):
        work[v + j] = table[row + layout[BACK + j]]
    for c in range(0, columns, 2):
        d = min(c + 1, columns - 1)
        a, b = c * (taps + 1), d * (taps + 1)
        first, second = matrix[a], matrix[b]
        for j in range(taps):
            first += matrix[a + 1 + j] * work[v + j]
            second += matrix[b + 1 + j] * work[v + j]
        work[sums + c], work[sums + d] = first, second
    work[0] = 1.0
    for k in range(gates):
        gate = 1.0 / (1.0 + stages._exp(stages._clip(0.0 - work[sums + k], -GATE_LIMIT, GATE_LIMIT)))
        work[sums + k], work[k + 1] = gate, work[splits[k]] * gate
        work[splits[k]] -= work[k + 1]


@stages.spliced
def _forwards(layout: Any, matrix: Any, splits: Any, spans: Any, weights: Array, table: Any, work: Any) -> Any:
    """Fills in the network's outputs, and returns the loss and the sum of the first output's squares."""
    regimes, width, outputs, loss, size = len(splits) + 1, layout[WIDTH], layout[OUTPUTS], 0.0, 0.0
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            _evaluate(layout, matrix, splits, table, t * layout[HEIGHT], work)
            out = t * layout[HEIGHT] + layout[INPUTS]
            target = out + 2 * width
            for i in range(width):
                total = 0.0
                for m in range(regimes):
                    total += work[m] * work[(i + 2) * regimes - 1 + m]
                table[out + i] = total * table[target + 2 * outputs]
            size += table[out] * table[out]
            for i in range(outputs):
                error = weights[i] * table[target + outputs + i] * (table[target + i] - table[out + i])
                loss += error * error
    return loss, size


@stages.spliced
def _backwards(
    layout: Any, matrix: Any, splits: Any, spans: Any, weights: Array, table: Any, work: Any, by_matrix: Any
) -> None:
    """Jᵀe of the run in the table, by each network output at each step and by each entry of the matrix."""
    gates, width, outputs, taps = len(splits), layout[WIDTH], layout[OUTPUTS], layout[TAPS]
    sums, columns = gates + 1, gates + width * (gates + 1)
    v, blended = sums + columns, sums + columns + taps
    for entry in range(columns * (taps + 1)):
        by_matrix[entry] = 0.0
    for span in range(len(spans)):
        for t in range(spans[span, 0] - layout[MEMORY], spans[span, 1]):
            for i in range(width):
                table[t * layout[HEIGHT] + layout[INPUTS] + width + i] = 0.0
        for t in range(spans[span, 1] - 1, spans[span, 0] - 1, -1):
            row = t * layout[HEIGHT]
            _evaluate(layout, matrix, splits, table, row, work)
            out = row + layout[INPUTS]
            wanted, target = out + width, out + 2 * width
            for i in range(outputs):
                error = table[target + outputs + i] * (table[target + i] - table[out + i])
                table[wanted + i] += weights[i] * weights[i] * error
            # Each sum gives way to the derivative by it.
            for m in range(gates + 1):
                total = 0.0
                for i in range(width):
                    at, share = sums + gates + i * (gates + 1) + m, table[wanted + i] * work[m]
                    total += share * work[at]
                    work[at] = share
                work[blended + m] = total
            for k in range(gates - 1, -1, -1):
                work[blended + splits[k]] += work[blended + k + 1]
                work[sums + k] = work[blended + k + 1] - work[sums + k] * work[blended + splits[k]]
            for c in range(columns):
                by_matrix[c] += work[sums + c]
            for j in range(taps):
                value, total = work[v + j], _TINY
                for c in range(columns):
                    pull = work[sums + c]
                    by_matrix[(j + 1) * columns + c] += value * pull
                    total += matrix[c * (taps + 1) + 1 + j] * pull
                if layout[BACK + taps + j]:
                    table[row + layout[BACK + j] + width] += total


@kernel
def sweep_one(
    layout: Any, matrix: Array, splits: Any, spans: Any, weights: Array, table: Array, work: Array, slope: Array
) -> tuple[float, float]:
    """Runs each span of rows and returns what `_forwards` does. `slope`, unless empty, gets Jᵀe by the matrix."""
    plan, numbers = lanes.pointer(layout, 0), lanes.pointer(matrix, 0)
    rows, scratch = lanes.pointer(table, 0), lanes.pointer(work, 0)
    loss, size = _forwards(plan, numbers, splits, spans, weights, rows, scratch)
    if len(slope):
        _backwards(plan, numbers, splits, spans, weights, rows, scratch, lanes.pointer(slope, 0))
    return loss, size


@kernel
def sweep_lanes(
    layout: Any, matrix: Array, splits: Any, spans: Any, weights: Array, table: Array, work: Array, slope: Array
) -> tuple[float, float]:
    """`sweep_one` for segments side by side."""
    plan, numbers = lanes.pointer(layout, 0), lanes.pointer(matrix, 0)
    rows, by_matrix, scratch = lanes.lanes_in(table, 0), lanes.lanes_in(work, 0), lanes.lanes_in(work, matrix.size)
    loss, size = _forwards(plan, numbers, splits, spans, weights, rows, scratch)
    if len(slope):
        _backwards(plan, numbers, splits, spans, weights, rows, scratch, by_matrix)
    for entry in range(len(slope)):
        slope[entry] = lanes.total(by_matrix[entry])
    return lanes.total(loss), lanes.total(size)


@kernel
def propagate(
    ring: Array, first: int, feedback: Any, slopes: Array, shares: Array, terms: Array, pulls: Array, z: Array,
    kept: Array, J: Array,
) -> int:  # fmt: skip
    """Advances the sensitivities over a block of steps, and returns how many rows of J it filled.

    `ring[t % len(ring), i]` holds the derivatives of network output i at step t: by each output's coefficients, by the
    gates, and by the initial state. `slopes[i, j, t]` is its derivative by the fed-back tap j, which is output
    `feedback[j, 0]` at lag `feedback[j, 1]`. Coefficients weigh `shares[k, t] · terms[t]`, and gate k acts through
    `pulls[k, i, t] · z[t]`. The derivatives of output i count `kept[t, i]` times in J.
    """
    depth, width, size = ring.shape
    fed, n_terms, n_z, rows = len(feedback), terms.shape[1], z.shape[1], 0
    for t in range(len(kept)):
        now = first + t
        for i in range(width):
            row = ring[now & (depth - 1), i]
            for c in range(size):
                row[c] = _TINY
            for j in range(0, fed, 3):
                j1, j2 = min(j + 1, fed - 1), min(j + 2, fed - 1)
                a = ring[(now - feedback[j, 1]) & (depth - 1), feedback[j, 0]]
                b = ring[(now - feedback[j1, 1]) & (depth - 1), feedback[j1, 0]]
                d = ring[(now - feedback[j2, 1]) & (depth - 1), feedback[j2, 0]]
                wa, wb, wd = slopes[i, j, t], slopes[i, j1, t] * (j1 > j), slopes[i, j2, t] * (j2 > j1)
                for c in range(size):
                    row[c] += wa * a[c] + wb * b[c] + wd * d[c]
            for k in range(len(shares)):
                share, at = shares[k, t], (i * len(shares) + k) * n_terms
                for c in range(n_terms):
                    row[np.uint64(at + c)] += share * terms[t, c]
            for k in range(len(pulls)):
                pull, at = pulls[k, i, t], width * len(shares) * n_terms + k * n_z
                for c in range(n_z):
                    row[np.uint64(at + c)] += pull * z[t, c]
        for i in range(kept.shape[1]):
            row, weight = ring[now & (depth - 1), i], kept[t, i]
            if weight:
                for c in range(size):
                    J[rows, c] = weight * row[c]
                rows += 1
    return rows
