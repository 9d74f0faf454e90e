"""From a model and the user's breakpoints to a lookup table."""

import math
from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np

from lmnet.analysis.calibration import CalibrationMap
from lmnet.analysis.domain import extrapolation
from lmnet.errors import DataError
from lmnet.estimators.coding import label, listed, position_of
from lmnet.exporters.lookup import SCORE_COLUMN, LookupTable, grid
from lmnet.exporters.maps import map_table
from lmnet.exporters.program import plain_model
from lmnet.files.names import match_name
from lmnet.network import Model, Variable
from lmnet.network.arrays import Array

MAX_POINTS = 1_000_000
_DEFAULT_COUNT = 17
_PROBES = 20_000


def lookup_table(source: Any, breakpoints: Any = None, fixed: Mapping[Any, Any] | None = None) -> LookupTable:
    if isinstance(source, CalibrationMap):
        if fixed:
            raise DataError("An optimised map keeps the inputs that were fixed for it. Fix them in lmnet.optimize.")
        return map_table(source if breakpoints is None else source.solve_at(breakpoints))
    model = plain_model(source)
    if not isinstance(model, Model):
        raise DataError(
            "A lookup table has no memory, so it cannot hold a dynamic model. Export .c, .fmu, .m or .onnx, "
            "or tabulate its steady states with model.static_curve."
        )
    inputs = model.inputs
    held = {k: _code(inputs[k], value) for k, value in _by_position(fixed or {}, inputs, "fixed").items()}
    if breakpoints is None:
        breakpoints = [k for k, variable in enumerate(inputs) if k not in held and variable.high > variable.low]
        if len(breakpoints) > 2:
            raise DataError(
                f"Choose the table's axes among {listed([inputs[k].name for k in breakpoints])}, "
                "with breakpoints={name: values} or --breakpoints NAME=1,2,3."
            )
    axes = _axes(breakpoints, inputs)
    if both := [inputs[k].name for k in axes if k in held]:
        raise DataError(f"{listed(both)} cannot be both an axis and fixed.")
    held = {k: held.get(k, variable.typical) for k, variable in enumerate(inputs) if k not in axes}

    def evaluate(points: Array) -> tuple[Array, Array | None]:
        X = np.empty((len(points), len(inputs)))
        X[:, list(axes)], X[:, list(held)] = points, list(held.values())
        y = model.predict(X)
        if not np.isfinite(y).all():
            raise DataError(f"The model has no finite value at {X[~np.isfinite(y).all(axis=1)][0].tolist()}.")
        return y, None if model.domain is None else extrapolation(model.domain, X)

    variables, points = tuple(inputs[k] for k in axes), tuple(axes.values())
    values, scores = evaluate(grid(points))
    probes = _probes(variables, points)
    constants = {inputs[k]: value for k, value in held.items()}
    outputs = tuple(output.variable for output in model.outputs)
    values = values.reshape(*map(len, points), -1)
    truth, probe_scores = evaluate(probes)
    inside = np.ones(len(probes), dtype=bool) if probe_scores is None else probe_scores <= 1
    further, remarks = [] if scores is None else [(SCORE_COLUMN, scores)], []
    if scores is not None and (outside := int(np.sum(scores > 1))):
        remarks.append(f"{outside:,} of the {len(scores):,} points lie outside the training data.")
    return LookupTable(variables, points, constants, outputs, values, further, probes, truth, inside, remarks)


def _probes(variables: tuple[Variable, ...], breakpoints: tuple[Array, ...]) -> Array:
    """Random points, as many in a narrow cell as in a wide one. A part lies on the cells' edges and middles."""
    rng, columns = np.random.default_rng(0), []
    for variable, points in zip(variables, breakpoints, strict=True):
        if variable.levels:
            columns.append(rng.choice(points, _PROBES))
        else:
            places = rng.uniform(0, len(points) - 1, _PROBES)
            places[: _PROBES // 8] = np.round(2 * places[: _PROBES // 8]) / 2
            columns.append(np.interp(places, np.arange(len(points)), points).clip(points[0], points[-1]))
    return np.column_stack(columns)


def _by_position(given: Any, inputs: tuple[Variable, ...], option: str) -> dict[int, Any]:
    if not hasattr(given, "items"):
        raise DataError(f"{option} maps inputs to values, as in {{{inputs[0].name!r}: ...}}.")
    found: dict[int, Any] = {}
    for key, value in given.items():
        name = match_name(key, (variable.name for variable in inputs)) if isinstance(key, str) else key
        position = position_of(name, inputs, option)
        if position in found:
            raise DataError(f"{option} names {inputs[position].name!r} twice.")
        found[position] = value
    return found


def _axes(breakpoints: Any, inputs: tuple[Variable, ...]) -> dict[int, Array]:
    names = [breakpoints] if isinstance(breakpoints, str) else breakpoints
    if isinstance(names, list | tuple) and all(isinstance(name, str | Integral) for name in names):
        breakpoints = dict.fromkeys(names)
    axes = {k: _axis(inputs[k], given) for k, given in _by_position(breakpoints, inputs, "breakpoints").items()}
    if not axes:
        raise DataError("A lookup table needs at least one axis.")
    _check_size(math.prod(map(len, axes.values())))
    return axes


def _check_size(points: int) -> None:
    if points > MAX_POINTS:
        raise DataError(f"The table would have {points:,} points, and may have {MAX_POINTS:,}.")


def _axis(variable: Variable, given: Any) -> Array:
    if variable.levels and given is None:
        return np.arange(len(variable.levels), dtype=float)
    if variable.levels:
        levels = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        return np.unique([_code(variable, level) for level in levels] or [_code(variable, "")])
    if given is None or isinstance(given, Integral):
        count = _DEFAULT_COUNT if given is None else int(given)
        _check_size(count)
        if variable.high == variable.low:
            raise DataError(
                f"{variable.name!r} was constant in training, so it has no range to spread breakpoints over."
            )
        given = np.linspace(variable.low, variable.high, max(count, 0))
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise DataError(f"The breakpoints of {variable.name!r} are a list of values or a whole count, not {given!r}.")
    points = np.array([_code(variable, value) for value in given])
    if len(points) < 2:
        raise DataError(f"{variable.name!r} needs at least two breakpoints. To hold it at one value, fix it.")
    for before, after in pairwise(points):
        if after <= before:
            raise DataError(f"The breakpoints of {variable.name!r} must rise, and {after:g} follows {before:g}.")
    return points


def _code(variable: Variable, value: Any) -> float:
    if variable.levels:
        if label(value) not in variable.levels:
            raise DataError(f"{variable.name!r} has no level {value!r}. Its levels are {listed(variable.levels)}.")
        return variable.levels.index(label(value))
    try:
        number = float(value)
    except TypeError, ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise DataError(f"{variable.name!r} takes finite numbers, such as 1500 or 0.25, and not {value!r}.")
    return number
