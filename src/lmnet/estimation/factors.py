"""Cholesky factors and their inverses.

SciPy's Python wrappers of LAPACK hold the interpreter lock, so that parallel fits would take turns. These call the
same routines through the table that SciPy keeps for compiled code.
"""

import ctypes
from functools import cache
from typing import Any

from numba.extending import get_cython_function_address

from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import kernel


def cholesky(curvature: Array, diagonal: Array) -> Array | None:
    """The factor U, with UᵀU = curvature + diag(diagonal), or None if that is not positive definite.

    Only the curvature's lower triangle is read.
    """
    matrix = curvature.copy()
    matrix.reshape(-1)[:: len(matrix) + 1] += diagonal
    if _in_place("dpotrf", matrix.T, b"U"):
        return None
    _clear_upper(matrix)
    return matrix.T


def inverted(factor: Array) -> Array:
    """The inverse of a factor from `cholesky`, which it overwrites."""
    _in_place("dtrtri", factor, b"U", b"N")
    return factor


def _in_place(routine: str, matrix: Array, *flags: bytes) -> bool:
    """True if it failed."""
    assert matrix.flags.f_contiguous and matrix.dtype == float
    size, lead, failed = ctypes.c_int(len(matrix)), ctypes.c_int(max(len(matrix), 1)), ctypes.c_int(0)
    address = ctypes.c_void_p(matrix.ctypes.data)
    _routine(routine)(*flags, ctypes.byref(size), address, ctypes.byref(lead), ctypes.byref(failed))
    return failed.value != 0


@cache
def _routine(name: str) -> Any:
    return ctypes.CFUNCTYPE(None)(get_cython_function_address("scipy.linalg.cython_lapack", name))


@kernel
def _clear_upper(matrix: Array) -> None:
    for i in range(len(matrix)):
        for j in range(i + 1, len(matrix)):
            matrix[i, j] = 0.0
