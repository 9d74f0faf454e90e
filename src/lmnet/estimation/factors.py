"""Factorisations that leave the interpreter to other threads."""

import numpy as np

from lmnet.estimation import blas
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import kernel


def cholesky(curvature: Array, diagonal: Array) -> Array | None:
    """The factor U, with UᵀU = curvature + diag(diagonal), or None if that is not positive definite.

    Only the curvature's lower triangle is read.
    """
    lower, failed = np.empty(curvature.shape), np.zeros(1, np.int32)
    factorise(np.ascontiguousarray(curvature), diagonal, lower, failed)
    return None if failed[0] else lower.T


def inverted(factor: Array) -> Array:
    """The inverse of a factor from `cholesky`, which it overwrites."""
    invert(factor.T, np.zeros(1, np.int32))
    return factor


def relative_axes(matrix: Array, metric: Array) -> tuple[Array, Array]:
    """As `scipy.linalg.eigh(matrix, metric)`."""
    size, failed = len(matrix), np.zeros(1, np.int32)
    values, vectors, work = np.empty(size), matrix.T.copy(), np.empty(1 + 6 * size + 2 * size**2)
    _diagonalise(vectors, metric.T.copy(), values, work, np.empty(3 + 5 * size, np.int32), failed)
    if failed[0]:
        raise np.linalg.LinAlgError("The eigenvalues could not be found.")
    return values, vectors.T


@kernel
def _diagonalise(a: Array, b: Array, values: Array, work: Array, places: Array, failed: Array) -> None:
    n = len(a)
    blas.dsygvd((1, blas.VECTORS, blas.LOWER, n, a, n, b, n, values, work, len(work), places, len(places), failed))


@kernel
def factorise(curvature: Array, diagonal: Array, lower: Array, failed: Array) -> None:
    """`cholesky` for kernels. `lower` takes the transposed factor, and `failed` LAPACK's 32-bit status."""
    size = len(lower)
    for i in range(size):
        for j in range(size):
            lower[i, j] = curvature[i, j] if j <= i else 0.0
        lower[i, i] += diagonal[i]
    blas.dpotrf((blas.UPPER, size, lower, max(size, 1), failed))


@kernel
def invert(lower: Array, failed: Array) -> None:
    blas.dtrtri((blas.UPPER, blas.PLAIN, len(lower), lower, max(len(lower), 1), failed))
