"""Numba types that hold one value for each of several data rows, and compute like a float.

Each is an LLVM vector, which becomes the widest registers that the processor has. So sums stay in registers, a formula
is written once for a block and for a single row, and compiling is quick since no loop has to be vectorised.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.typeconv import Conversion
from numba.extending import intrinsic, lower_builtin, lower_cast, models, register_model, type_callable

WIDTH = 32
# For free runs side by side, of which there are few, and whose sums must stay in the first cache.
NARROW = 8


class _Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"lmnet_lanes_{count}")
        self.count = count

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if other == types.float64 else None


def _vector(kind: Any, entry: Any = None) -> Any:
    return ir.VectorType(entry or ir.DoubleType(), kind.count)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _vector(kind)))


@lower_cast(types.Float, _Lanes)
def _broadcast(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    first = builder.insert_element(_vector(target)(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _vector(target, ir.IntType(32))(None))


def _common(*kinds: Any) -> Any:
    """The signature of an operation on lanes or, if no argument has any, on floats."""
    kind = next((one for one in kinds if isinstance(one, _Lanes)), types.float64)
    return kind(*[kind] * len(kinds))


def _define(operation: Callable[..., Any], instruction: str) -> None:
    type_callable(operation)(lambda context: lambda a, b: _common(a, b) if _Lanes in (type(a), type(b)) else None)
    lower_builtin(operation, _Lanes, _Lanes)(lambda context, builder, _, both: getattr(builder, instruction)(*both))


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@intrinsic
def if_below(context: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """`then if a < b else otherwise`, in each lane."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _common(a, b, then, otherwise), build


@intrinsic
def add_to_exponent(context: Any, value: Any, count: Any) -> Any:
    """`value · 2ⁿ`, where n is what the lowest bits of the float `count` hold."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = signature.return_type
        whole = _vector(kind, ir.IntType(64)) if isinstance(kind, _Lanes) else ir.IntType(64)
        bits, low = (builder.bitcast(value, whole) for value in values)
        return builder.bitcast(builder.add(bits, builder.shl(low, whole(52))), values[0].type)

    return _common(value, count), build


@intrinsic
def pointer(context: Any, array: Any, start: Any) -> Any:
    """A contiguous array from `start` on. A pointer is indexed without the arithmetic of negative indices."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(context.make_array(array)(context, builder, values[0]).data, [values[1]])

    return types.CPointer(array.dtype)(array, types.int64), build


@intrinsic
def lanes_in(context: Any, array: Any, row: Any) -> Any:
    """An array's memory as rows of lanes, from `row` on. Up to one row's worth is lost to alignment."""
    return _rows_of(_Lanes(WIDTH), array)


@intrinsic
def narrow_lanes_in(context: Any, array: Any, row: Any) -> Any:
    return _rows_of(_Lanes(NARROW), array)


@intrinsic
def entries_in(context: Any, array: Any, row: Any, like: Any) -> Any:
    """As `lanes_in`, with a lane for each item of the tuple `like`. A single lane is a float."""
    return _rows_of(_Lanes(len(like)) if len(like) > 1 else types.float64, array, like)


def _rows_of(kind: Any, array: Any, *unread: Any) -> Any:
    size = 8 * getattr(kind, "count", 1)

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        start = builder.ptrtoint(context.make_array(array)(context, builder, values[0]).data, ir.IntType(64))
        aligned = builder.and_(builder.add(start, start.type(size - 1)), start.type(-size))
        return builder.gep(builder.inttoptr(aligned, context.get_value_type(kind).as_pointer()), [values[1]])

    return types.CPointer(kind)(array, types.int64, *unread), build


@intrinsic
def cells(context: Any, work: Any, row: Any) -> Any:
    """A pointer to the floats of `work[row]`."""

    def build(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.gep(values[0], [values[1]]), ir.DoubleType().as_pointer())

    return types.CPointer(types.float64)(work, types.int64), build


@intrinsic
def width(context: Any, work: Any) -> Any:
    """How many data rows an entry of `work` holds."""
    return types.int64(work), lambda *_: ir.IntType(64)(work.dtype.count if isinstance(work.dtype, _Lanes) else 1)


@intrinsic
def total(context: Any, values: Any) -> Any:
    """The sum over the lanes, by halves, so that its order is the same on every processor."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,), count = arguments, getattr(signature.args[0], "count", 0)
        while count > 1:
            count //= 2
            masks = (ir.VectorType(ir.IntType(32), count)(list(range(at, at + count))) for at in (0, count))
            vector = builder.fadd(*(builder.shuffle_vector(vector, vector, mask) for mask in masks))
        return builder.extract_element(vector, ir.IntType(32)(0)) if count else vector

    return types.float64(values), build
