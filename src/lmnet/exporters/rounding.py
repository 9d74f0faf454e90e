"""What single precision costs a model, found by running its description in NumPy's floats."""

from typing import Any

import numpy as np

from lmnet.analysis.domain import extrapolation
from lmnet.dynamics.model import DynamicModel
from lmnet.dynamics.simulation import step_all
from lmnet.errors import DataError
from lmnet.exporters.evaluation import Evaluation, padded_knots, positions_of
from lmnet.exporters.expressions import Value
from lmnet.exporters.program import Dynamics, Program
from lmnet.exporters.text import one_line
from lmnet.network import Model, Variable
from lmnet.network.arrays import Array

_POINTS, _RUNS, _STEPS, _HOLD = 4096, 16, 200, 20
# Another order of the same operations, and points that were not tried, round differently.
_MARGIN = 4
_DIRECT: dict[str, Any] = {
    **{"add": np.add, "subtract": np.subtract, "multiply": np.multiply, "divide": np.divide, "larger": np.maximum},
    **{"exp": np.exp, "share": np.exp, "square": np.square, "clip": np.clip},
}


def rounding_notes(model: Model | DynamicModel, program: Program) -> list[str]:
    """A sentence for each output."""
    with np.errstate(all="ignore"):
        if isinstance(model, Model):
            errors, where = _static_errors(model, program), "within the training data"
        else:
            assert program.dynamics is not None
            errors, where = _dynamic_errors(model, program, program.dynamics), f"over {_STEPS} steps"
    notes = []
    for variable, error in zip(program.outputs, _MARGIN * errors, strict=True):
        if not np.isfinite(error):
            raise DataError(f'{variable.name!r} overflows with precision="float". Export it in double precision.')
        share = (
            f", or {error / (variable.high - variable.low):.1e} of its range" if variable.high > variable.low else ""
        )
        notes.append(one_line(f"In float, {variable.name} is off by up to {error:.1e}{share}, {where}."))
    return notes


def _points(variables: tuple[Variable, ...], count: int, rng: np.random.Generator) -> Array:
    points = np.empty((count, len(variables)), np.float32)
    for j, one in enumerate(variables):
        points[:, j] = (
            rng.integers(len(one.levels), size=count) if one.levels else rng.uniform(one.low, one.high, count)
        )
    return points.astype(float)


def _static_errors(model: Model, program: Program) -> Array:
    X = _points(model.inputs, _POINTS, np.random.default_rng(0))
    if model.domain is not None:
        scores = extrapolation(model.domain, X)
        X = X[scores <= max(1, np.quantile(scores, 0.125))]
    y = Evaluation(_apply, {program.x: _floats(X)})(program.y)[..., 0]
    return np.abs(y - model.predict(X)).max(axis=0)


def _dynamic_errors(model: DynamicModel, program: Program, dynamics: Dynamics) -> Array:
    """Over free runs from states of the training data, with steps in the inputs."""
    rng, worst = np.random.default_rng(0), np.zeros(len(model.outputs))
    exact = model.visited[rng.integers(len(model.visited), size=_RUNS)]
    rounded = _floats(np.pad(exact - dynamics.origin, [(0, 0), (0, len(dynamics.remembered))]))
    for _ in range(_STEPS // _HOLD):
        u = _points(model.inputs, _RUNS, rng)
        for _ in range(_HOLD):
            evaluate = Evaluation(_apply, {program.x: _floats(u), dynamics.state: rounded})
            y, exact = step_all(model, exact, u)
            worst = np.maximum(worst, np.abs(evaluate(program.y)[..., 0] - y).max(axis=0))
            rounded = evaluate(dynamics.next_state) if len(dynamics.state) else rounded
    return worst


def _floats(rows: Array) -> Any:
    return rows.astype(np.float32)[:, :, None]


def _apply(value: Value, arguments: list[Any]) -> Any:
    """Every array is (batch or one, rows, columns)."""
    if value.operation in _DIRECT:
        return _DIRECT[value.operation](*arguments)
    step: list[Any] = [value.operation, *arguments]
    match step:
        case ["number" | "table" | "positions"]:
            return np.reshape(value.data, (1, *value.shape)).astype(np.float32)
        case "within", x, low, high:
            return ((x >= low) & (x < high)).astype(np.float32)
        case "take" | "slice", column:
            return column[:, positions_of(value)]
        case "reshape", column:
            return column.reshape(-1, *value.shape[::-1]).swapaxes(1, 2)
        case "join", *parts:
            batch = max(map(len, parts))
            return np.concatenate([np.broadcast_to(part, (batch, *part.shape[1:])) for part in parts], axis=1)
        case "affine", weights, column, start:
            return start + (column[..., 0] @ weights[0].T)[..., None]
        case "sum" | "min" | "max", matrix:
            return getattr(matrix, value.operation)(axis=2, keepdims=True)
        case "piece", column, _, _:
            passed = column >= padded_knots(value).astype(np.float32)
            return value.arguments[2].data[:-1, None] + passed.sum(axis=2, keepdims=True)
        case "lookup", values, pieces:
            return values.ravel()[pieces]
    raise NotImplementedError(value.operation)
