"""The two recursions of training through the simulation: the run itself, and its sensitivities."""

from typing import Any

import numpy as np

from lmnet.dynamics.tree_step import tree_step
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import kernel

# Keeps decaying sensitivities clear of the slow subnormal numbers.
_TINY = 1e-100
_RUNAWAY = 1e6


@kernel
def run_tree(
    matrix: Array, splits: Any, back: Any, spans: Any, column: int, tape: Array, trace: Array, work: Array
) -> bool:
    """Fills the tape from `column` on, over each span of rows, and returns whether the run stayed bounded.

    Column t of `trace` gets 1, the taps, the gates and the validities of row t.
    """
    v, sums, validity = work[0], work[1], work[2]
    taps, gates = len(back), len(splits)
    for span in range(len(spans)):
        for t in range(spans[span, 0], spans[span, 1]):
            row, end = np.uint64(t), (t + 1) * tape.shape[1]
            for j in range(taps):
                v[j] = trace[1 + j, row] = tape.flat[np.uint64(end - back[j])]
            out = tape[row, column:]
            tree_step(matrix, taps, splits, v, sums, validity, out)
            if not abs(out[0]) < _RUNAWAY:
                return False
            for k in range(gates):
                trace[1 + taps + k, row] = sums[k]
            for m in range(gates + 1):
                trace[1 + taps + gates + m, row] = validity[m]
    return True


@kernel
def propagate(
    ring: Array, first: int, feedback: Any, slopes: Array, shares: Array, terms: Array, pulls: Array, z: Array,
    errors: Array, kept: Array, gradient: Array, J: Array,
) -> int:  # fmt: skip
    """Advances the sensitivities over a block of steps, adds to `gradient`, and returns how many rows of J it filled.

    `ring[t % len(ring), i]` holds the derivatives of network output i at step t: by each output's coefficients, by the
    gates, and by the initial state. `slopes[i, j, t]` is its derivative by the fed-back tap j, which is output
    `feedback[j, 0]` at lag `feedback[j, 1]`. Coefficients weigh `shares[k, t] · terms[t]`, and gate k acts through
    `pulls[k, i, t] · z[t]`. The derivatives of output i count `errors[t, i]` in the gradient and `kept[t, i]` in J.
    """
    depth, width, size = ring.shape
    fed, n_terms, n_z, rows = len(feedback), terms.shape[1], z.shape[1], 0
    for t in range(len(errors)):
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
        for i in range(errors.shape[1]):
            row, error, weight = ring[now & (depth - 1), i], errors[t, i], kept[t, i]
            for c in range(size):
                gradient[c] += error * row[c]
            if weight:
                for c in range(size):
                    J[rows, c] = weight * row[c]
                rows += 1
    return rows
