"""Running a description through a library of whole-array operations, which has neither loops nor functions."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import mul

import numpy as np

from lmnet.exporters import expressions as ex
from lmnet.exporters.expressions import Value
from lmnet.network.arrays import Array, Indices


class Evaluation[T]:
    """Gives each value's counterpart, once. `apply` takes a value and the counterparts of its arguments."""

    def __init__(self, apply: Callable[[Value, list[T]], T], given: Mapping[Value, T]) -> None:
        self._apply, self._known = apply, dict(given)

    def __call__(self, result: Value) -> T:
        for value in ex.in_order([result]):
            if value not in self._known:
                self._known[value] = self._evaluate(value)
        return self._known[result]

    def _evaluate(self, value: Value) -> T:
        arguments = [self._known[one] for one in value.arguments]
        match value.operation:
            case "call":
                return Evaluation(self._apply, {value.data.parameter: arguments[0]})(value.data.result)
            case "merge":
                return self(_by_paths(value))
            case "products":
                return self(_multiplied(value.arguments[0], value.data))
        return self._apply(value, arguments)


def positions_of(value: Value) -> Indices:
    """Those that a `take` or a `slice` reads."""
    return value.data if value.operation == "take" else value.data + np.arange(len(value))


def padded_factors(size: int, factors: Sequence[Sequence[int]]) -> Indices:
    """A row for each product, filled up with the position after the column, where a one is to stand."""
    depth = max(map(len, factors))
    return np.array([[*some, *[size] * (depth - len(some))] for some in factors])


def padded_knots(pieces: Value, filling: float = np.inf) -> Array:
    """A row of knots for each entry of a `piece`."""
    width = max(map(len, pieces.data))
    return np.array([np.pad(some, (0, width - len(some)), constant_values=filling) for some in pieces.data])


def _multiplied(column: Value, factors: Sequence[Sequence[int]]) -> Value:
    padded = ex.join("factors", [column, ex.number(1)])
    return reduce(mul, (ex.take("factor", padded, some) for some in padded_factors(len(column), factors).T))


def _by_paths(value: Value) -> Value:
    """Each local model times the product of the gates on the way to it."""
    gates, local = value.arguments
    paths: list[list[int]] = [[]]
    for gate, regime in enumerate(value.data):
        paths.append([*paths[regime], gate])
        paths[regime].append(len(gates) + gate)
    validity = _multiplied(ex.join("sides", [gates, 1 - gates]), paths)
    return ex.fold("sum", value.name, local * validity.row)
