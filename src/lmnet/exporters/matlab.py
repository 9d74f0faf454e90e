"""A MATLAB function that also runs in Octave and keeps to what Simulink's code generation takes."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from lmnet.errors import DataError
from lmnet.exporters.evaluation import padded_factors, padded_knots
from lmnet.exporters.expressions import Routine, Value, in_order
from lmnet.exporters.program import Program
from lmnet.exporters.spelling import arithmetic, factor, routines_of, variable_names
from lmnet.exporters.text import WIDTH, about, decimal, identifier, indented, one_line, title, wrapped
from lmnet.files.atomic import atomic_path
from lmnet.network.arrays import Array, Indices

_SIGNS = {"add": "+", "subtract": "-", "multiply": ".*", "divide": "./"}
_FORMULAS = {
    "clip": "min(max({0}, {1}), {2})",
    "larger": "max({0}, {1})",
    "sqrt": "sqrt({0})",
    "exp": "exp({0})",
    "share": "exp({0})",
    "finite": "isfinite({0})",
    "whole": "{0} == floor({0})",
    "within": "double({0} >= {1} & {0} < {2})",
    "lookup": "{0}({1})",
    "sum": "sum({0}, 2)",
    "min": "min({0}, [], 2)",
    "max": "max({0}, [], 2)",
}
_KEYWORDS = """break case catch classdef continue else elseif end for function global if otherwise parfor persistent
    return spmd switch try while do until"""
_CALLED = "all assert double exp floor iscolumn isfinite max min nargin nargout numel prod reshape size sqrt sum NaN"


def write_matlab(program: Program, path: Path) -> None:
    name = path.stem
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]{0,62}", name):
        raise DataError(
            f"MATLAB calls a function by its file's name, and cannot call {name!r}. "
            f"Use a name such as {identifier(name, 'model')}.m."
        )
    if name in f"{_KEYWORDS} {_CALLED}".split():
        raise DataError(f"MATLAB needs the word {name!r} itself. Use a name such as {name}_model.m.")
    results = [program.y] if program.score is None else [program.y, program.score]
    lines = [*_main(program, name), *_one_row(program)]
    lines += [line for routine in routines_of(results) for line in _routine(routine)]
    with atomic_path(path) as temporary:
        temporary.write_text("\n".join([*lines, ""]), encoding="utf-8")


def _signature(program: Program, name: str) -> str:
    state = ["state"] * (program.dynamics is not None)
    results = ", ".join(["y", *state, *["extrapolation"] * (program.score is not None)])
    return f"[{results}] = {name}({', '.join([program.x.name, *state])})"


def _help(program: Program, name: str) -> list[str]:
    x, dynamics = program.x.name, program.dynamics
    lines = [f"{name.upper()} {title(program)}", f"  {_signature(program, name)}"]
    lines.append(f"  {x} has a row for each {'step' if dynamics else 'point'}, or is one vector. Its columns:")
    lines += [f"  {k:4}  {about(variable)}" for k, variable in enumerate(program.inputs, 1)]
    lines.append(f"  y has as many rows, with NaN where {x} is not finite or holds no level's code. Its columns:")
    lines += [f"  {k:4}  {about(variable)}" for k, variable in enumerate(program.outputs, 1)]
    if program.score is not None:
        lines.append("  extrapolation is above 1 outside the training data.")
    if dynamics:
        lines.append(f"  A step is {'one sample' if dynamics.dt is None else f'{dynamics.dt:.15g} s'}.")
        lines.append("  Pass the state from one call to the next. Without it, the run starts from the exported one.")
        if dynamics.remembered:
            lines.append(f"  Its last {len(dynamics.remembered)} entries serve the score, and start at zero.")
        lines += [f"  {k:4}  {one_line(entry)}" for k, entry in enumerate(dynamics.names + dynamics.remembered, 1)]
        lines += ["  In a MATLAB Function block with that sample time:", "    persistent state"]
        lines.append(f"    if isempty(state), [~, state] = {name}(zeros(0, {len(program.x)})); end")
        lines.append(f"    [y, state] = {name}(u, state);")
    return [f"%{line}" for line in lines]


def _main(program: Program, name: str) -> list[str]:
    x, size, dynamics = program.x.name, len(program.x), program.dynamics
    lines = [f"if size({x}, 2) == {size}", f"    points = double({x});", "else"]
    lines.append(f"    assert(iscolumn({x}) && numel({x}) == {size}, '{x} must have {size} column(s).');")
    lines += [f"    points = double({x}).';", "end"]
    results, arguments = ["y(k, :)"], ["points(k, :).'"]
    if dynamics:
        count, initial = len(dynamics.state), dynamics.whole_initial
        lines += ["if nargin < 2", *indented(_matrix("state", initial[:, None])), "end"]
        lines.append(f"assert(numel(state) == {count}, 'state must have {count} entries.');")
        lines.append("state = double(state(:));")
        results, arguments = [*results, "state"], [*arguments, "state"]
    lines.append(f"y = NaN(size(points, 1), {len(program.outputs)});")
    if program.score is not None:
        lines.append("extrapolation = NaN(size(points, 1), 1);")
        results, arguments = [*results, "extrapolation(k)"], [*arguments, f"nargout > {len(results)}"]
    lines += ["for k = 1:size(points, 1)", f"    [{', '.join(results)}] = lmnet_row({', '.join(arguments)});", "end"]
    return [f"function {_signature(program, name)} %#codegen", *_help(program, name), *indented(lines), "end"]


def _one_row(program: Program) -> list[str]:
    following = [program.dynamics.next_state] if program.dynamics and len(program.dynamics.state) else []
    scores = [] if program.score is None else [program.score]
    body = _Body([*program.checks, *scores, program.y, *following])
    lines = [f"y = NaN(1, {len(program.outputs)});", *["extrapolation = NaN;"] * len(scores)]
    if program.checks:
        lines += body.statements(program.checks)
        lines += [f"if ~({' && '.join(f'all({body.text(check)})' for check in program.checks)})", "    return", "end"]
    lines += [*body.statements([program.y, *following]), f"y(:) = {body.text(program.y)};"]
    for score in scores:
        lines += ["if scored", *indented([*body.statements(scores), f"extrapolation = {body.text(score)};"]), "end"]
    lines += [f"state = {body.text(state)};" for state in following]
    signature = _signature(program, "lmnet_row").removesuffix(")") + ", scored" * len(scores) + ")"
    return ["", f"function {signature}", *indented(lines), "end"]


def _routine(routine: Routine) -> list[str]:
    body = _Body([routine.result])
    lines = [*body.statements([routine.result]), f"y = {body.text(routine.result)};"]
    return ["", f"function y = lmnet_{routine.name}(x)", f"% {one_line(routine.note)}", *indented(lines), "end"]


class _Body:
    def __init__(self, results: Sequence[Value]) -> None:
        self.names = variable_names(in_order(results))
        self.done: set[Value] = set()

    def statements(self, results: Iterable[Value]) -> list[str]:
        """Those that the results need, and that no earlier call has given. Constants come first."""
        values = [one for one in in_order(results) if one.name and one.operation != "argument" and one not in self.done]
        self.done.update(values)
        lines = []
        for value in sorted(values, key=lambda value: bool(value.arguments)):
            lines += [*(["", f"% {value.note}"] if value.note else []), *self._define(value)]
        return lines

    def text(self, value: Value) -> str:
        return self.names[value] if value.name else self._formula(value)

    def _formula(self, value: Value) -> str:
        if value.operation in _SIGNS:
            return arithmetic(value, _SIGNS[value.operation], self.text)
        parts = [self.text(one) for one in value.arguments]
        match value.operation:
            case "number":
                return decimal(value.data)
            case "slice":
                return f"{parts[0]}({value.data + 1}{f':{value.data + len(value)}' * (len(value) > 1)})"
            case "reshape":
                return f"reshape({parts[0]}, {value.shape[0]}, {value.shape[1]})"
            case "join":
                return f"[{'; '.join(parts)}]"
            case "call":
                return f"lmnet_{value.data.name}({parts[0]})"
            case "affine":
                product = f"{parts[0]} * {factor(value.arguments[1], parts[1])}"
                return product if parts[2] == "0.0" else f"{parts[2]} + {product}"
            case "square":
                return f"{factor(value.arguments[0], parts[0])} .^ 2"
        return _FORMULAS[value.operation].format(*parts)

    def _define(self, value: Value) -> list[str]:
        name, parts = self.names[value], [self.text(one) for one in value.arguments]
        match value.operation:
            case "table":
                return _matrix(name, value.data)
            case "positions":
                return _matrix(name, value.data[:-1, None] + 1)
            case "take":
                return [*_matrix(f"{name}_at", value.data[:, None] + 1), f"{name} = {parts[0]}({name}_at);"]
            case "products":
                lines = _matrix("factors_at", padded_factors(len(value.arguments[0]), value.data) + 1)
                product = "prod(reshape(factors(factors_at), size(factors_at)), 2)"
                return [*lines, f"factors = [{parts[0]}; 1];", f"{name} = {product};"]
            case "piece":
                return [*_matrix("knots", padded_knots(value)), f"{name} = {parts[2]} + sum({parts[0]} >= knots, 2);"]
            case "merge":
                gates, old = parts[0], "nodes(:, splits(k))"
                step = f"    {old} = (1 - {gates}(k)) * {old} + {gates}(k) * nodes(:, k + 1);"
                lines = [*_matrix("splits", value.data[:, None] + 1), f"nodes = {parts[1]};"]
                return [*lines, f"for k = {len(value.data)}:-1:1", step, "end", f"{name} = nodes(:, 1);"]
        return [f"{name} = {self._formula(value)};"]


def _matrix(name: str, values: Array | Indices) -> list[str]:
    """A column is written along the line, and then turned."""
    spell = str if values.dtype.kind == "i" else lambda entry: "Inf" if np.isinf(entry) else decimal(entry)
    end = "].';" if values.shape[1] == 1 and len(values) != 1 else "];"
    rows = [wrapped(map(spell, row), 16) or [""] for row in (values.T if values.shape[1] == 1 else values)]
    lines = [line + (" ..." if k < len(row) else "") for row in rows for k, line in enumerate(row, 1)]
    if len(lines) == 1 and len(name + lines[0]) < WIDTH - 16:
        return [f"{name} = [{lines[0]}{end}"]
    return [f"{name} = [", *indented(lines), end]
