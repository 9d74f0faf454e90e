"""The small array language in which a model's computation is described.

A value is a matrix, for one row of data. Most are columns. Elementwise operations broadcast sizes of one. Targets that
write text give each named value a variable, and write the others out where they are used.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lmnet.network.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Value:
    operation: str
    shape: tuple[int, int]
    arguments: tuple[Value, ...] = ()
    data: Any = None
    name: str = ""
    note: str = ""

    def __len__(self) -> int:
        return self.shape[0]

    def __add__(self, other: Value | float) -> Value:
        return elementwise("add", self, other)

    def __radd__(self, other: float) -> Value:
        return elementwise("add", other, self)

    def __sub__(self, other: Value | float) -> Value:
        return elementwise("subtract", self, other)

    def __rsub__(self, other: float) -> Value:
        return elementwise("subtract", other, self)

    def __mul__(self, other: Value | float) -> Value:
        return elementwise("multiply", self, other)

    def __rmul__(self, other: float) -> Value:
        return elementwise("multiply", other, self)

    def __truediv__(self, other: Value | float) -> Value:
        return elementwise("divide", self, other)

    def __rtruediv__(self, other: float) -> Value:
        return elementwise("divide", other, self)

    @property
    def row(self) -> Value:
        """A column laid on its side."""
        return self.reshaped(1, len(self))

    def reshaped(self, rows: int, columns: int) -> Value:
        """A column cut into several."""
        return self if (rows, columns) == self.shape else Value("reshape", (rows, columns), (self,))

    def named(self, name: str, note: str = "") -> Value:
        return self if self.name or self.operation == "number" else replace(self, name=name, note=note)


class Routine(NamedTuple):
    """A part of the computation that has a function to itself in generated text."""

    name: str
    note: str
    parameter: Value
    result: Value


def argument(name: str, size: int) -> Value:
    return Value("argument", (size, 1), name=name)


def number(value: float) -> Value:
    return Value("number", (1, 1), data=float(value))


def table(name: str, values: ArrayLike) -> Value:
    array = np.asarray(values, dtype=float)
    array = array if array.ndim == 2 else array.reshape(-1, 1)
    if array.size == 1:
        return number(array.item())
    return Value("table", (array.shape[0], array.shape[1]), data=array, name=name)


def elementwise(operation: str, *operands: Value | float) -> Value:
    """add, subtract, multiply, divide, larger, square, sqrt, exp, clip(x, low, high), or a test that gives 0 or 1.

    share(x) is an exponential for |x| ≤ 100 that is only ever set against one, so an error of 1e-14 there is enough.
    The tests are finite(x), whole(x) for an integer, and within(x, low, high) for `low ≤ x < high`.
    """
    values = tuple(one if isinstance(one, Value) else number(one) for one in operands)
    rows, columns = np.broadcast_shapes(*(value.shape for value in values))
    return Value(operation, (rows, columns), values)


def take(name: str, column: Value, positions: ArrayLike, note: str = "") -> Value:
    """Entries of a column. Only those that do not simply follow each other need the name."""
    positions = np.asarray(positions, dtype=np.int64)
    if np.array_equal(positions, np.arange(len(column))):
        return column
    if np.all(np.diff(positions) == 1):
        return Value("slice", (len(positions), 1), (column,), int(positions[:1].sum()))
    return Value("take", (len(positions), 1), (column,), positions, name, note)


def join(name: str, columns: Iterable[Value], note: str = "") -> Value:
    parts = tuple(column for column in columns if len(column))
    if len(parts) == 1:
        return parts[0]
    return Value("join", (sum(map(len, parts)), 1), parts, name=name, note=note)


def affine(name: str, weights: Value, column: Value, start: Value, note: str = "") -> Value:
    """`start + weights @ column`"""
    return Value("affine", (len(weights), 1), (weights, column, start), name=name, note=note)


def fold(operation: str, name: str, matrix: Value, note: str = "") -> Value:
    """The sum, min or max of each row."""
    if matrix.shape[1] == 1:
        return matrix.named(name, note)
    return Value(operation, (len(matrix), 1), (matrix,), name=name, note=note)


def piece(name: str, column: Value, knots: Sequence[Array], note: str = "") -> Value:
    """For `lookup`: the piece between its own knots that each entry lies in. All entries' pieces count through."""
    first = np.cumsum([0, *(len(some) + 1 for some in knots)])
    origins = table("origins", np.concatenate([np.r_[some[0], some] for some in knots]))
    firsts = Value("positions", (len(first), 1), data=first, name="first_piece")
    return Value("piece", column.shape, (column, origins, firsts), tuple(knots), name, note)


def lookup(values: Value, pieces: Value) -> Value:
    return Value("lookup", pieces.shape, (values, pieces))


def merge(name: str, gates: Value, local: Value, splits: Indices, note: str = "") -> Value:
    """Blends a tree's columns: from the last gate k to the first, column `splits[k]` takes in its share of k + 1."""
    return Value("merge", (len(local), 1), (gates, local), splits, name, note)


def products(name: str, column: Value, factors: Sequence[Sequence[int]], note: str = "") -> Value:
    """For each list of positions, the product of those entries."""
    if all(len(some) == 1 for some in factors):
        return take(name, column, [some[0] for some in factors], note)
    return Value("products", (len(factors), 1), (column,), factors, name, note)


def call(routine: Routine, column: Value, name: str) -> Value:
    return Value("call", routine.result.shape, (column,), routine, name)


def in_order(results: Iterable[Value]) -> list[Value]:
    """Everything that the results need, each after its arguments. Routines are not entered."""
    found: dict[Value, None] = {}

    def visit(value: Value) -> None:
        if value not in found:
            for one in value.arguments:
                visit(one)
            found[value] = None

    for result in results:
        visit(result)
    return list(found)
