"""Kernels for weighted least squares.

A design has a row for each term, the constant first, then a row for the target; its columns are data rows.
Its Gram matrix therefore holds the summed weight at [0, 0] and the right-hand side in its last row.
"""

import numpy as np

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import kernel, reduction

# A term that adds less than this share of the summed weight to the terms before it repeats them, and is left out.
REDUNDANT = 1e-11
_CHUNK = 512


@reduction
def dot(a: Array, b: Array, c: Array) -> float:
    total = 0.0
    for r in range(len(a)):
        total += a[r] * b[r] * c[r]
    return total


@reduction
def gram(design: Array, weights: Array, out: Array) -> None:
    """out = design · diag(weights) · designᵀ, in tiles of three by three that stay in registers."""
    size, last = len(out), len(out) - 1
    for i in range(size):
        for j in range(size):
            out[i, j] = 0.0
    for first in range(0, len(weights), _CHUNK):
        for i in range(0, size, 3):
            # The last tile overlaps its neighbour, or repeats a row, rather than being smaller.
            i1, i2 = min(i + 1, last), min(i + 2, last)
            for j in range(0, i + 1, 3):
                j1, j2 = min(j + 1, last), min(j + 2, last)
                s00, s01, s02 = out[i, j], out[i, j1], out[i, j2]
                s10, s11, s12 = out[i1, j], out[i1, j1], out[i1, j2]
                s20, s21, s22 = out[i2, j], out[i2, j1], out[i2, j2]
                for step in range(min(_CHUNK, len(weights) - first)):
                    r = np.uint64(first + step)
                    a0, a1, a2 = weights[r] * design[i, r], weights[r] * design[i1, r], weights[r] * design[i2, r]
                    b0, b1, b2 = design[j, r], design[j1, r], design[j2, r]
                    s00, s01, s02 = s00 + a0 * b0, s01 + a0 * b1, s02 + a0 * b2
                    s10, s11, s12 = s10 + a1 * b0, s11 + a1 * b1, s12 + a1 * b2
                    s20, s21, s22 = s20 + a2 * b0, s21 + a2 * b1, s22 + a2 * b2
                out[i, j], out[i, j1], out[i, j2] = s00, s01, s02
                out[i1, j], out[i1, j1], out[i1, j2] = s10, s11, s12
                out[i2, j], out[i2, j1], out[i2, j2] = s20, s21, s22
    for i in range(size):
        for j in range(i):
            out[j, i] = out[i, j]


@reduction
def factorise(matrix: Array, ridge: float) -> None:
    """Overwrites the terms' part of a Gram matrix with its Cholesky factor, after adding a ridge but for the constant.

    The diagonal holds reciprocals, with zero for a redundant term. The last row stays the right-hand side.
    """
    least = REDUNDANT * matrix[0, 0] + 1e-200
    for i in range(len(matrix) - 1):
        for j in range(i + 1):
            value = matrix[i, j]
            for k in range(j):
                value -= matrix[i, k] * matrix[j, k]
            if j < i:
                matrix[i, j] = value * matrix[j, j]
            else:
                value += ridge if i else 0.0
                matrix[i, i] = 1.0 / np.sqrt(value) if value > least else 0.0


@reduction
def substitute(factor: Array, vector: Array, both: bool) -> None:
    """Multiplies the start of `vector` by the factor's inverse and then, if `both`, by that of its transpose."""
    size = len(factor) - 1
    for i in range(size):
        value = vector[i]
        for k in range(i):
            value -= factor[i, k] * vector[k]
        vector[i] = value * factor[i, i]
    for back in range(size if both else 0):
        i = size - 1 - back
        value = vector[i] = vector[i] * factor[i, i]
        for k in range(i):
            vector[k] -= factor[i, k] * value


@reduction
def combine(design: Array, coefficients: Array, terms: int, out: Array) -> None:
    """out = coefficients · the design's first rows."""
    for r in range(len(out)):
        out[r] = 0.0
    for t in range(0, terms, 2):
        other = min(t + 1, terms - 1)
        a, b = coefficients[t], coefficients[other] if other > t else 0.0
        for r in range(len(out)):
            out[r] += a * design[t, r] + b * design[other, r]


@reduction
def _thinned(weights: Array, floor: float, rows: Indices) -> int:
    """Rows lighter than the floor pass their weight on, until together they make that much.

    The sums keep their expectation. The rows that stay, and their weights, move to the front, and it counts them.
    """
    carried, count = 0.0, 0
    for r in range(len(weights)):
        weight = weights[r]
        carried += weight if weight < floor else 0.0
        due = carried >= floor
        carried -= floor if due else 0.0
        rows[count], weights[count] = r, max(weight, floor)
        count += due | (weight >= floor)
    return count


@kernel
def local_grams(
    design: Array, weights: Array, validity: Array, least: float, rows: Indices, scratch: Array, out: Array
) -> None:
    """For each row Φ of `validity`, the Gram matrices under the weights times Φ, and times Φ².

    With `least`, rows are thinned below that times the largest Φ or Φ². `scratch` then has a row for each of the
    design's, beside its first.
    """
    own, picked = scratch[0], scratch[1:]
    for model in range(len(validity)):
        top = 0.0
        for r in range(len(weights) if least else 0):
            top = max(top, validity[model, r])
        for power in range(2):
            for r in range(len(weights)):
                own[r] = weights[r] * validity[model, r] * (validity[model, r] if power else 1.0)
            count = _thinned(own, least * top * (top if power else 1.0), rows) if least else len(own)
            for term in range(len(picked)):
                for r in range(count):
                    picked[term, r] = design[term, np.uint64(rows[r])]
            gram(picked if least else design, own[:count], out[model, power])


@kernel
def solve_grams(grams: Array, ridge: float, factor: Array, coefficients: Array, roots: Array, counts: Array) -> None:
    """From `local_grams`, each model's coefficients, an R with R Rᵀ = inverse, and its effective parameters."""
    size = len(factor) - 1
    for model in range(len(grams)):
        for i in range(size + 1):
            for j in range(size + 1):
                factor[i, j] = grams[model, 0, i, j]
        factorise(factor, ridge)
        root = roots[model]
        for row in range(size + 1):
            for j in range(size if row < size else 0):
                root[row, j] = j == row
            substitute(factor, root[row] if row < size else factor[size], row == size)
        for j in range(size):
            coefficients[model, j] = factor[size, j]
        counts[model] = _trace(root, grams[model, 1])


@reduction
def _trace(root: Array, matrix: Array) -> float:
    """Of Rᵀ · matrix · R, for an upper triangular R and a symmetric matrix."""
    total = 0.0
    for i in range(len(root)):
        for j in range(i + 1):
            inverse, first, second = 0.0, root[i, i:], root[j, i:]
            for k in range(len(first)):
                inverse += first[k] * second[k]
            total += (1 + (j < i)) * matrix[i, j] * inverse
    return total


@kernel
def multiply_out(features: Array, factors: Indices, design: Array) -> None:
    """Fills all rows of the design but the last. `factors` holds each term's count of features, then those."""
    at = 0
    for term in range(len(design) - 1):
        row = design[term]
        for r in range(len(row)):
            row[r] = 1.0
        for k in range(factors[at]):
            feature = features[factors[at + 1 + k]]
            for r in range(len(row)):
                row[r] *= feature[r]
        at += 1 + factors[at]
