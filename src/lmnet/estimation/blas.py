"""BLAS and LAPACK from within kernels, through the table that SciPy keeps for compiled code.

SciPy's Python wrappers hold the interpreter lock, so that parallel fits would take turns.
"""

from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import inner

UPPER, LOWER, PLAIN, TRANSPOSED, VECTORS = b"ULNTV"


def _routine(library: str, name: str, result: Any = types.none) -> Any:
    """It takes a tuple of Fortran's arguments. It is linked by name, so that kernels that call it can be cached."""
    binding.add_symbol(f"lmnet_{name}", get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def call(context: Any, arguments: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            given = zip(arguments, cgutils.unpack_tuple(builder, values[0]), strict=True)
            addresses = [builder.bitcast(_address(context, builder, *one), cgutils.voidptr_t) for one in given]
            returned = ir.VoidType() if result is types.none else context.get_value_type(result)
            kind = ir.FunctionType(returned, [cgutils.voidptr_t] * len(addresses))
            value = builder.call(cgutils.get_or_insert_function(builder.module, kind, f"lmnet_{name}"), addresses)
            return context.get_dummy_value() if result is types.none else value

        return result(arguments), build

    return intrinsic(call)


def _address(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """A letter is passed as an integer, of which a little-endian machine reads the first byte."""
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, types.CPointer):
        return value
    if isinstance(kind, types.Integer):
        value = context.cast(builder, value, kind, types.int32)
    return cgutils.alloca_once_value(builder, value)


_dgemm, dgemv, dsyrk, dtrsv = (_routine("blas", name) for name in ("dgemm", "dgemv", "dsyrk", "dtrsv"))
dpotrf, dpotrs, dtrtri, dsygvd = (_routine("lapack", name) for name in ("dpotrf", "dpotrs", "dtrtri", "dsygvd"))
ddot = _routine("blas", "ddot", types.float64)


@inner
def dots(a: Array, b: Array, out: Array) -> None:
    """out = a @ b.T, for contiguous arrays."""
    _dgemm((TRANSPOSED, PLAIN, len(b), len(a), a.shape[1], 1.0, b, a.shape[1], a, a.shape[1], 0.0, out, len(b)))


@inner
def product(a: Array, b: Array, out: Array) -> None:
    """out = a @ b, for contiguous arrays."""
    _dgemm((PLAIN, PLAIN, b.shape[1], len(a), len(b), 1.0, b, b.shape[1], a, len(b), 0.0, out, b.shape[1]))
