"""The recursions of training through the simulation: the run, its gradient backwards, its sensitivities forwards."""

from typing import Any

import numpy as np

from lmnet.dynamics.tree_step import tree_step
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import inner, kernel, reduction

# Keeps decaying sensitivities clear of the slow subnormal numbers.
_TINY = 1e-100
_RUNAWAY = 1e6


@inner
def _step_at(matrix: Array, splits: Any, back: Any, tape: Array, t: int, work: Array, out: Array) -> None:
    """`work` gets the taps of row t, the sums of `tree_step` and the validities."""
    end = (t + 1) * tape.shape[1]
    for j in range(len(back)):
        work[0, j] = tape.flat[np.uint64(end - back[j])]
    tree_step(matrix, len(back), splits, work[0], work[1], work[2], out)


@kernel
def run_tree(
    matrix: Array, splits: Any, back: Any, spans: Any, column: int, tape: Array, target: Array, weights: Array,
    work: Array,
) -> float:  # fmt: skip
    """Fills the tape from `column` on, over each span of rows. Returns the loss, which is infinite for a runaway."""
    loss = 0.0
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            row = np.uint64(t)
            out = tape[row, column:]
            _step_at(matrix, splits, back, tape, t, work, out)
            if not abs(out[0]) < _RUNAWAY:
                return np.inf
            for i in range(target.shape[1]):
                loss += (weights[row, i] * (target[row, i] - out[i])) ** 2
    return loss


@reduction
def _spread(
    matrix: Array, pulls: Array, v: Array, back: Any, fed: Any, end: int, by_tape: Array, by_matrix: Array
) -> None:
    """Passes the derivatives by one step's sums on to the matrix, and to the fed-back taps."""
    columns = len(pulls)
    for c in range(columns):
        by_matrix[c] += pulls[c]
    for j in range(len(back)):
        value, row = v[j], np.uint64((j + 1) * columns)
        for c in range(columns):
            by_matrix[row + np.uint64(c)] += value * pulls[c]
    for j in fed:
        total, row = _TINY, np.uint64((j + 1) * columns)
        for c in range(columns):
            total += matrix[row + np.uint64(c)] * pulls[c]
        by_tape.flat[np.uint64(end - back[j])] += total


@kernel
def run_back(
    matrix: Array, splits: Any, back: Any, spans: Any, column: int, tape: Array, target: Array, weights: Array,
    work: Array, fed: Any, by_tape: Array, by_matrix: Array,
) -> None:  # fmt: skip
    """Adds Jᵀe of the run on the tape, by each cell of the tape and of the matrix, to arrays that start as zeros."""
    gates, width = len(splits), tape.shape[1] - column
    sums, validity, out, blended = work[1], work[2], work[3, :width], work[4]
    pulls = work[5, : gates + width * (gates + 1)]
    for span in range(len(spans)):
        for t in range(spans[span, 1] - 1, spans[span, 0] - 1, -1):
            row = np.uint64(t)
            _step_at(matrix, splits, back, tape, t, work, out)
            wanted = by_tape[row, column:]
            for i in range(target.shape[1]):
                wanted[i] += weights[row, i] ** 2 * (target[row, i] - out[i])
            for m in range(gates + 1):
                total = 0.0
                for i in range(width):
                    at = np.uint64(gates + i * (gates + 1) + m)
                    pulls[at] = share = wanted[i] * validity[m]
                    total += share * sums[at]
                blended[m] = total
            for k in range(gates - 1, -1, -1):
                old = np.uint64(splits[k])
                blended[old] += blended[k + 1]
                pulls[k] = blended[k + 1] - sums[k] * blended[old]
            _spread(matrix, pulls, work[0], back, fed, (t + 1) * tape.shape[1], by_tape, by_matrix)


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
