"""How C names a function's values and their entries, and its constant tables."""

from collections.abc import Sequence

import numpy as np

from lmnet.exporters.c_text import array, braced, literal, plus
from lmnet.exporters.expressions import Value, in_order
from lmnet.exporters.spelling import arithmetic, factor, variable_names
from lmnet.exporters.text import indented

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_CALLS = {"finite": "isfinite", **{name: name for name in ("clip", "square", "larger", "within", "whole")}}
_PADDABLE = {"table", "affine", "sum", "clip", "square", "larger", "share", *_SIGNS}
_SHORTEST_PADDED = 5
_SHORTEST_NARROWED = 33


class Values:
    """All that one function needs for the given results. Entry (i, j) of a table is `name[j][i]`."""

    def __init__(self, results: Sequence[Value], single: bool, renamed: dict[Value, str] | None = None) -> None:
        self.values, self.single = in_order(results), single
        self.names = variable_names(self.values) | (renamed or {})
        # Doubles are computed in pairs, so arrays of odd length get a spare entry where their tables alone set it.
        self.padded: set[Value] = set()
        for value in self.values:
            along = value.arguments[::2] if value.operation == "affine" else value.arguments
            suits = value.operation in _PADDABLE and len(value) >= _SHORTEST_PADDED and len(value) % 2
            if suits and not single and all(one in self.padded or len(one) == 1 for one in along):
                self.padded.add(value)

    def tables(self) -> list[str]:
        lines = []
        by_first_use = (one for value in self.values for one in value.arguments)
        for value in dict.fromkeys([*by_first_use, *self.values]):
            if value.operation == "positions":
                lines += array("int", self.names[value], [str(entry) for entry in value.data])
            elif value.operation == "table":
                lines += self._table(value)
        return lines

    def _table(self, value: Value) -> list[str]:
        # Where floats hold a large table exactly, they halve its size.
        narrow = value.data.size >= _SHORTEST_NARROWED and np.array_equal(
            value.data, value.data.clip(-1e38, 1e38).astype(np.float32)
        )
        kind, spare = "float" if narrow else "real", ["0"] * (value in self.padded)
        columns = [[literal(entry, self.single or narrow) for entry in column] + spare for column in value.data.T]
        if len(columns) == 1:
            return array(kind, self.names[value], columns[0])
        rows = indented(line for column in columns for line in braced("", column, ","))
        return [f"static const {kind} {self.names[value]}[{len(columns)}][{len(columns[0])}] = {{", *rows, "};"]

    def entry(self, value: Value, i: str, j: str = "0") -> str:
        i, j = i if value.shape[0] > 1 else "0", j if value.shape[1] > 1 else "0"
        if not value.name:
            return self._formula(value, i, j)
        if is_scalar(value):
            return self.names[value]
        return f"{self.names[value]}[{j}][{i}]" if value.shape[1] > 1 else f"{self.names[value]}[{i}]"

    def size(self, value: Value) -> int:
        return len(value) + (value in self.padded)

    def _formula(self, value: Value, i: str, j: str) -> str:
        operation, arguments = value.operation, value.arguments
        if operation == "number":
            return literal(value.data, self.single)
        if operation in _SIGNS:
            return arithmetic(value, _SIGNS[operation], lambda one: self.entry(one, i, j))
        if operation == "slice":
            return self.entry(arguments[0], plus(i, value.data))
        if operation == "reshape":
            return self.entry(arguments[0], j if len(value) == 1 else _flat(len(value), i, j))
        if operation == "lookup":
            return self.entry(arguments[0], self.entry(arguments[1], i))
        function = _CALLS.get(operation, operation + "f" * self.single)
        if operation == "share":
            function = "expf" if self.single else "quick_exp"
        return f"{function}({', '.join(self.entry(one, i, j) for one in arguments)})"

    def factor(self, column: Value, j: str) -> str:
        return factor(column, self.entry(column, j))


def is_scalar(value: Value) -> bool:
    return value.shape == (1, 1) and value.operation not in ("argument", "table", "positions")


def _flat(rows: int, i: str, j: str) -> str:
    return plus(i, rows * int(j)) if j.isdigit() else f"{rows} * {j if j.isalpha() else f'({j})'} + {i}"
