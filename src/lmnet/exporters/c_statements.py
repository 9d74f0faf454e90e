"""Values as C: constant tables, and a loop for each named value.

Loops run along the tables' last index, in the shapes that compilers turn into vector instructions at -O2.
"""

from collections.abc import Sequence

import numpy as np

from lmnet.exporters.c_text import array, braced, comment, literal, loop, plus
from lmnet.exporters.expressions import Value, in_order, take
from lmnet.exporters.spelling import arithmetic, factor, variable_names
from lmnet.exporters.text import indented

_SIGNS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_CALLS = {"finite": "isfinite", **{name: name for name in ("clip", "square", "larger", "within", "whole")}}
_FOLDS = {"sum": "{0} += {1};", "min": "{0} = smaller({0}, {1});", "max": "{0} = larger({0}, {1});"}
_PADDABLE = {"table", "clip", "square", "larger", "share", *_SIGNS, *_FOLDS}
# Up to this many terms are written out, so that their sum stays in a register.
_SPELLED_TERMS = 24
_LISTED_ENTRIES = 32
_SHORTEST_PADDED = 5


class Body:
    """The inside of one function that computes the given results."""

    def __init__(self, results: Sequence[Value], single: bool, renamed: dict[Value, str] | None = None) -> None:
        self.values, self.single = in_order(results), single
        self.names = variable_names(self.values) | (renamed or {})
        self.done: set[Value] = set()
        # Doubles are computed in pairs, so arrays of odd length get a spare entry where their tables alone set it.
        self.padded: set[Value] = set()
        for value in self.values:
            along = value.arguments[::2] if value.operation == "affine" else value.arguments
            suits = value.operation in (*_PADDABLE, "affine") and len(value) >= _SHORTEST_PADDED and len(value) % 2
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
        narrow = value.data.size > _LISTED_ENTRIES and np.array_equal(
            value.data, value.data.clip(-1e38, 1e38).astype(np.float32)
        )
        kind, spare = "float" if narrow else "real", ["0"] * (value in self.padded)
        columns = [[literal(entry, self.single or narrow) for entry in column] + spare for column in value.data.T]
        if len(columns) == 1:
            return array(kind, self.names[value], columns[0])
        rows = indented(line for column in columns for line in braced("", column, ","))
        return [f"static const {kind} {self.names[value]}[{len(columns)}][{len(columns[0])}] = {{", *rows, "};"]

    def statements(self, results: Sequence[Value]) -> list[str]:
        """Those that the results need, and that no earlier call has given."""
        lines = []
        for value in in_order(results):
            if value.name and value.operation not in ("argument", "table", "positions") and value not in self.done:
                self.done.add(value)
                lines += [*(["", comment(value.note)] if value.note else []), *self._defined(value)]
        return lines

    def _defined(self, value: Value) -> list[str]:
        name, kind = self.names[value], "int" if value.operation == "piece" else "real"
        if value.operation == "products" or (value.operation == "take" and len(value) <= _LISTED_ENTRIES):
            factors = value.data if value.operation == "products" else value.data[:, None]
            entries = [" * ".join(self._factor(value.arguments[0], str(k)) for k in some) for some in factors]
            return (
                braced(f"const real {name}[{len(value)}] = ", entries, ";")
                if len(value) > 1
                else [f"const real {name} = {entries[0]};"]
            )
        lines = self._compute(value)
        if len(value) > 1:
            return [f"{kind} {name}[{self._size(value)}];", *lines]
        first = next((k for k, line in enumerate(lines) if line.startswith(f"{name} = ")), None)
        if first is None:
            return [f"{kind} {name};", *lines]
        return [f"{kind} {line}" if k == first else line for k, line in enumerate(lines)]

    def each(self, column: Value, template: str) -> list[str]:
        """A statement for each entry of a column. The template takes the index and the entry."""
        i = "i" if len(column) > 1 else "0"
        return loop("i", len(column), [template.format(i, self.entry(column, i))])

    def entry(self, value: Value, i: str, j: str = "0") -> str:
        i, j = i if value.shape[0] > 1 else "0", j if value.shape[1] > 1 else "0"
        if not value.name:
            return self._formula(value, i, j)
        if _is_scalar(value):
            return self.names[value]
        return f"{self.names[value]}[{j}][{i}]" if value.shape[1] > 1 else f"{self.names[value]}[{i}]"

    def _size(self, value: Value) -> int:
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

    def _compute(self, value: Value) -> list[str]:
        arguments, target, size = value.arguments, self.entry(value, "i"), self._size(value)
        match value.operation:
            case "call":
                pointers = ("&" * _is_scalar(one) + self.names[one] for one in (arguments[0], value))
                return [f"{value.data.name}({', '.join(pointers)});"]
            case "join":
                return self._filled(value, arguments)
            case "take":
                runs = np.split(value.data, np.flatnonzero(np.diff(value.data) != 1) + 1)
                return self._filled(value, [take("", arguments[0], run) for run in runs])
            case "affine":
                weights, column, begin = arguments
                if len(column) > _SPELLED_TERMS:
                    term = f"{target} += {self.entry(weights, 'i', 'j')} * {self._factor(column, 'j')};"
                    return self._folded(value, self.entry(begin, "i"), len(column), term)
                terms = [
                    f"{self.entry(weights, 'i', str(j))} * {self._factor(column, str(j))}" for j in range(len(column))
                ]
                return loop(
                    "i",
                    size,
                    _sum(
                        target,
                        terms if begin.operation == "number" and not begin.data else [self.entry(begin, "i"), *terms],
                    ),
                )
            case "sum" if arguments[0].shape[1] <= _SPELLED_TERMS:
                return loop(
                    "i",
                    size,
                    _sum(target, [self.entry(arguments[0], "i", str(j)) for j in range(arguments[0].shape[1])]),
                )
            case "sum" | "min" | "max":
                (matrix,) = arguments
                term = _FOLDS[value.operation].format(target, self.entry(matrix, "i", "j"))
                return self._folded(
                    value, "0" if value.operation == "sum" else self.entry(matrix, "i"), matrix.shape[1], term
                )
            case "piece":
                origins, first = arguments[1:]
                bounds = (self.entry(first, plus("i" if len(value) > 1 else "0", step)) for step in (0, 1))
                search = f"find_piece({self.entry(arguments[0], 'i')}, {self.names[origins]}, {', '.join(bounds)})"
                return loop("i", size, [f"{target} = {search};"])
            case "merge":
                return self._merge(value)
        return loop("i", size, [f"{target} = {self._formula(value, 'i' if len(value) > 1 else '0', '0')};"])

    def _filled(self, value: Value, parts: Sequence[Value]) -> list[str]:
        lines, start = [], 0
        for part in parts:
            lines += self.each(part, f"{self.entry(value, plus('i' if len(part) > 1 else '0', start))} = {{1}};")
            start += len(part)
        return lines

    def _factor(self, column: Value, j: str) -> str:
        return factor(column, self.entry(column, j))

    def _folded(self, value: Value, start: str, count: int, term: str) -> list[str]:
        size = self._size(value)
        return [*loop("i", size, [f"{self.entry(value, 'i')} = {start};"]), *loop("j", count, loop("i", size, [term]))]

    def _merge(self, value: Value) -> list[str]:
        """A line for each gate, which leaves no table to look up at run time."""
        gates, local = value.arguments
        sides = [self.entry(local, "i", str(regime)) for regime in range(local.shape[1])]
        lines = []
        for gate, regime in reversed(list(enumerate(value.data))):
            mixed = f"mix({sides[regime]}, {sides[gate + 1]}, {self.entry(gates, str(gate))})"
            sides[regime] = f"node_{gate}"
            lines.append(f"const real node_{gate} = {mixed};" if gate else f"{self.entry(value, 'i')} = {mixed};")
        return loop("i", len(value), lines, block=len(lines) > 1)


def _is_scalar(value: Value) -> bool:
    return value.shape == (1, 1) and value.operation not in ("argument", "table", "positions")


def _flat(rows: int, i: str, j: str) -> str:
    return plus(i, rows * int(j)) if j.isdigit() else f"{rows} * {j} + {i}"


def _sum(target: str, terms: Sequence[str]) -> list[str]:
    per_line = int(np.clip(96 // (max(map(len, terms)) + 3), 1, 4))
    lines = [" + ".join(terms[k : k + per_line]) for k in range(0, len(terms), per_line)]
    lines[-1] += ";"
    return [f"{target} = {lines[0]}", *indented(f"+ {line}" for line in lines[1:])]
