"""Values as C: constant tables, and a loop for each named value.

Loops run along the tables' last index, in the shapes that compilers turn into vector instructions at -O2.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np

from lmnet.exporters.c_text import braced, comment, loop, plus
from lmnet.exporters.c_values import Values, is_scalar
from lmnet.exporters.expressions import Value, in_order, take
from lmnet.exporters.text import indented

# Up to this many terms are written out, so that their sum stays in a register.
_SPELLED_TERMS = 24
_LISTED_ENTRIES = 32
_GROUP = 4


class Body(Values):
    """The inside of one function."""

    @cached_property
    def done(self) -> set[Value]:
        return set()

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
            entries = [" * ".join(self.factor(value.arguments[0], str(k)) for k in some) for some in factors]
            return (
                braced(f"const real {name}[{len(value)}] = ", entries, ";")
                if len(value) > 1
                else [f"const real {name} = {entries[0]};"]
            )
        lines = self._compute(value)
        if len(value) > 1:
            return [f"{kind} {name}[{self.size(value)}];", *lines]
        first = next((k for k, line in enumerate(lines) if line.startswith(f"{name} = ")), None)
        if first is None:
            return [f"{kind} {name};", *lines]
        return [f"{kind} {line}" if k == first else line for k, line in enumerate(lines)]

    def each(self, column: Value, template: str) -> list[str]:
        """A statement for each entry of a column. The template takes the index and the entry."""
        i = "i" if len(column) > 1 else "0"
        return loop("i", len(column), [template.format(i, self.entry(column, i))])

    def _compute(self, value: Value) -> list[str]:
        arguments, target, size = value.arguments, self.entry(value, "i"), self.size(value)
        match value.operation:
            case "call":
                pointers = ("&" * is_scalar(one) + self.names[one] for one in (arguments[0], value))
                return [f"{value.data.name}({', '.join(pointers)});"]
            case "join":
                return self._filled(value, arguments)
            case "take":
                runs = np.split(value.data, np.flatnonzero(np.diff(value.data) != 1) + 1)
                return self._filled(value, [take("", arguments[0], run) for run in runs])
            case "affine":
                weights, column, begin = arguments
                start = [] if begin.operation == "number" and not begin.data else [self.entry(begin, "i")]

                def product(j: str) -> str:
                    return f"{self.entry(weights, 'i', j)} * {self.factor(column, j)}"

                return _reduction("sum", target, size, start, len(column), product)
            case "sum" | "min" | "max":
                (matrix,) = arguments
                return _reduction(value.operation, target, size, [], matrix.shape[1], partial(self.entry, matrix, "i"))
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


def _reduction(
    kind: str, target: str, size: int, start: list[str], count: int, term: Callable[[str], str]
) -> list[str]:
    """The sum, min or max of `count` terms. They go in groups, which the processor works on side by side."""
    if kind == "sum" and count <= _SPELLED_TERMS:
        return loop("i", size, _combined(kind, target, [*start, *map(term, map(str, range(count)))]))
    first = count % _GROUP or _GROUP
    lines = loop("i", size, _combined(kind, target, [*start, *map(term, map(str, range(first)))]))
    if count == first:
        return lines
    step = _combined(kind, target, [target, *(term(plus("j", k)) for k in range(_GROUP))])
    return [*lines, f"for (int j = {first}; j < {count}; j += {_GROUP})", *indented(loop("i", size, step))]


def _extreme(kind: str, terms: list[str]) -> str:
    if len(terms) == 1:
        return terms[0]
    half = len(terms) // 2
    return f"{'smaller' if kind == 'min' else 'larger'}({_extreme(kind, terms[:half])}, {_extreme(kind, terms[half:])})"


def _combined(kind: str, target: str, terms: list[str]) -> list[str]:
    if kind != "sum" and terms[0] == target:
        return [f"{target} = {_extreme(kind, [target, _extreme(kind, terms[1:])])};"]
    if kind != "sum":
        return [f"{target} = {_extreme(kind, terms)};"]
    width = _GROUP if max(map(len, terms)) < 22 else 2
    head = len(terms) % width or width
    groups = [
        " + ".join(terms[:head]),
        *(f"+ ({' + '.join(terms[k : k + width])})" for k in range(head, len(terms), width)),
    ]
    groups[-1] += ";"
    return [f"{target} = {groups[0]}", *indented(groups[1:])]
