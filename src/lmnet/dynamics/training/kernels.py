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
_RUN = 16
# The entries of `layout`. For each tap there follows where it stands, from the start of the present row.
HEIGHT, INPUTS, WIDTH, OUTPUTS, TAPS, MEMORY, BACK = range(7)


@inner
def _evaluate(layout: Any, matrix: Any, splits: Any, table: Any, row: int, work: Any, at: int) -> None:
    """From `at` on, `work` gets the validities, the gates' values, each output's local models and the taps."""
    gates, taps = len(splits), layout[TAPS]
    columns = gates + layout[WIDTH] * (gates + 1)
    sums = at + gates + 1
    v = sums + columns
    for j in range(taps):
        work[v + j] = table[row + layout[BACK + j]]
    # Four sums at a time, which do not wait for each other. Those past the last repeat it.
    for c in range(0, columns, 4):
        d, e, f = min(c + 1, columns - 1), min(c + 2, columns - 1), min(c + 3, columns - 1)
        first, second, third, fourth = matrix[c], matrix[d], matrix[e], matrix[f]
        for j in range(taps):
            value, weights = work[v + j], (j + 1) * columns
            first += matrix[weights + c] * value
            second += matrix[weights + d] * value
            third += matrix[weights + e] * value
            fourth += matrix[weights + f] * value
        work[sums + c], work[sums + d], work[sums + e], work[sums + f] = first, second, third, fourth
    work[at] = 1.0
    for k in range(gates):
        gate = 1.0 / (1.0 + stages._exp(stages._clip(0.0 - work[sums + k], -GATE_LIMIT, GATE_LIMIT)))
        work[sums + k], work[at + k + 1] = gate, work[at + splits[k]] * gate
        work[at + splits[k]] -= work[at + k + 1]


@stages.spliced
def _forwards(layout: Any, matrix: Any, splits: Any, first: int, stop: int, table: Any, work: Any, stride: int) -> Any:
    """Fills in the network's outputs, and returns the sum of the first one's squares.

    Each step's `work` lies `stride` after the one before.
    """
    regimes, width, size = len(splits) + 1, layout[WIDTH], 0.0
    for t in range(first, stop):
        at, out = (t - first) * stride, t * layout[HEIGHT] + layout[INPUTS]
        _evaluate(layout, matrix, splits, table, t * layout[HEIGHT], work, at)
        for i in range(width):
            total = 0.0
            for m in range(regimes):
                total += work[at + m] * work[at + (i + 2) * regimes - 1 + m]
            table[out + i] = total * table[out + 2 * width + 2 * layout[OUTPUTS]]
            table[out + width + i] = 0.0
        size += table[out] * table[out]
    return size


@stages.spliced
def _errors(layout: Any, noise: Any, first: int, stop: int, table: Any) -> Any:
    """The loss under `Noise.table`. Each output also gets its direct part of Jᵀe."""
    height, width, outputs, loss = layout[HEIGHT], layout[WIDTH], layout[OUTPUTS], 0.0
    for row in range(first - layout[MEMORY], first):
        for i in range(width):
            table[row * height + layout[INPUTS] + width + i] = 0.0
    for i in range(outputs):
        weight, pole, opening = noise[i], noise[outputs + i], noise[2 * outputs + i]
        before, had, last = 0.0, 0.0, first * height + layout[INPUTS] + width + i
        for t in range(first, stop):
            out = t * height + layout[INPUTS] + i
            error, seen = table[out + 2 * width] - table[out], table[out + 2 * width + outputs]
            own = weight * seen * (opening + (1.0 - opening) * had)
            carried = weight * pole * seen * had
            news = own * error - carried * before
            loss += news * news
            table[last] -= carried * news
            table[out + width] += own * news
            before, had, last = error, seen, out + width
    return loss


@stages.spliced
def _backwards(
    layout: Any, matrix: Any, splits: Any, first: int, stop: int, table: Any, work: Any, stride: int
) -> None:
    """Jᵀe of the run in the table, by each network output and each sum at each step."""
    gates, width, taps = len(splits), layout[WIDTH], layout[TAPS]
    columns = gates + width * (gates + 1)
    for t in range(stop - 1, first - 1, -1):
        row, at = t * layout[HEIGHT], (t - first) * stride
        wanted, sums = row + layout[INPUTS] + width, at + gates + 1
        # Each sum gives way to the derivative by it, and each validity to its regime's blend.
        for m in range(gates + 1):
            total = 0.0
            for i in range(width):
                own, share = sums + gates + i * (gates + 1) + m, table[wanted + i] * work[at + m]
                total += share * work[own]
                work[own] = share
            work[at + m] = total
        for k in range(gates - 1, -1, -1):
            work[at + splits[k]] += work[at + k + 1]
            work[sums + k] = work[at + k + 1] - work[sums + k] * work[at + splits[k]]
        for j in range(0, taps, 2):
            k = min(j + 1, taps - 1)
            if layout[BACK + taps + j] or layout[BACK + taps + k]:
                one, other = _TINY, _TINY
                for c in range(columns):
                    one += matrix[(j + 1) * columns + c] * work[sums + c]
                    other += matrix[(k + 1) * columns + c] * work[sums + c]
                if layout[BACK + taps + j]:
                    table[row + layout[BACK + j] + width] += one
                if layout[BACK + taps + k] and k > j:
                    table[row + layout[BACK + k] + width] += other


@stages.spliced
def _by_matrix(layout: Any, gates: int, steps: int, work: Any, stride: int, by_matrix: Any) -> None:
    """Adds up the derivatives by the sums times the taps, over runs of steps that stay in the cache."""
    taps, columns = layout[TAPS], gates + layout[WIDTH] * (gates + 1)
    for begin in range(0, steps, _RUN):
        first, stop = begin * stride + gates + 1, min(begin + _RUN, steps) * stride
        for c in range(0, columns, 4):
            d, e, f = min(c + 1, columns - 1), min(c + 2, columns - 1), min(c + 3, columns - 1)
            for j in range(taps + 1):
                own = j * columns
                one, two, three, four = by_matrix[own + c], by_matrix[own + d], by_matrix[own + e], by_matrix[own + f]
                at = first
                while at < stop:
                    value = work[at + columns + j - 1] if j else 1.0
                    one += work[at + c] * value
                    two += work[at + d] * value
                    three += work[at + e] * value
                    four += work[at + f] * value
                    at += stride
                by_matrix[own + c], by_matrix[own + d], by_matrix[own + e], by_matrix[own + f] = one, two, three, four


@stages.spliced
def _sweep(
    layout: Any, matrix: Any, splits: Any, spans: Any, noise: Any, table: Any, work: Any, stride: int, by_matrix: Any
) -> Any:
    loss, size = 0.0, 0.0
    for span in range(len(spans)):
        first, stop = spans[span, 0], spans[span, 1]
        size += _forwards(layout, matrix, splits, first, stop, table, work, stride)
        loss += _errors(layout, noise, first, stop, table)
        if stride:
            _backwards(layout, matrix, splits, first, stop, table, work, stride)
            _by_matrix(layout, len(splits), stop - first, work, stride, by_matrix)
    return loss, size


@kernel
def sweep_one(
    layout: Any, matrix: Array, splits: Any, spans: Any, noise: Array, table: Array, work: Array, stride: int,
    slope: Array,
) -> tuple[float, float]:  # fmt: skip
    """Runs each span of rows, and returns the loss and the sum of the first output's squares.

    With a `stride`, `work` keeps that much of every step of a span, and `slope` gets Jᵀe by the matrix.
    """
    plan, numbers, by_matrix = lanes.pointer(layout, 0), lanes.pointer(matrix, 0), lanes.pointer(slope, 0)
    for entry in range(len(slope)):
        by_matrix[entry] = 0.0
    rows, scratch = lanes.pointer(table, 0), lanes.pointer(work, 0)
    return _sweep(plan, numbers, splits, spans, lanes.pointer(noise, 0), rows, scratch, stride, by_matrix)


@kernel
def sweep_lanes(
    layout: Any, matrix: Array, splits: Any, spans: Any, noise: Array, table: Array, work: Array, stride: int,
    slope: Array,
) -> tuple[float, float]:  # fmt: skip
    """`sweep_one` for segments side by side."""
    plan, numbers, by_matrix = lanes.pointer(layout, 0), lanes.pointer(matrix, 0), lanes.narrow_lanes_in(work, 0)
    for entry in range(len(slope)):
        by_matrix[entry] = 0.0
    rows, scratch = lanes.narrow_lanes_in(table, 0), lanes.narrow_lanes_in(work, len(slope))
    loss, size = _sweep(plan, numbers, splits, spans, lanes.pointer(noise, 0), rows, scratch, stride, by_matrix)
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
    `pulls[k, i, t] · z[t]`. The derivatives of output i count `kept[t, 0, i]` times in J, less `kept[t, 1, i]`
    times those of the step before.
    """
    depth, width, size = ring.shape
    n_terms, n_z, chunks, rows = terms.shape[1], z.shape[1], size // lanes.WIDTH, 0
    held, out = lanes.lanes_in(ring, 0), lanes.lanes_in(J, 0)
    for t in range(len(kept)):
        now, before = ((first + t) & (depth - 1)) * width, ((first + t - 1) & (depth - 1)) * width
        for chunk in range(chunks):
            for i in range(width):
                total = _TINY
                for j in range(len(feedback)):
                    source = ((first + t - feedback[j, 1]) & (depth - 1)) * width + feedback[j, 0]
                    total += slopes[i, j, t] * held[source * chunks + chunk]
                held[(now + i) * chunks + chunk] = total
        for i in range(width):
            row = ring[(first + t) & (depth - 1), i]
            for k in range(len(shares)):
                share, at = shares[k, t], (i * len(shares) + k) * n_terms
                for c in range(n_terms):
                    row[np.uint64(at + c)] += share * terms[t, c]
            for k in range(len(pulls)):
                pull, at = pulls[k, i, t], width * len(shares) * n_terms + k * n_z
                for c in range(n_z):
                    row[np.uint64(at + c)] += pull * z[t, c]
        for i in range(kept.shape[2]):
            own, carried = kept[t, 0, i], kept[t, 1, i]
            if own:
                for chunk in range(chunks):
                    last = held[(before + i) * chunks + chunk]
                    out[rows * chunks + chunk] = own * held[(now + i) * chunks + chunk] - carried * last
                rows += 1
    return rows
