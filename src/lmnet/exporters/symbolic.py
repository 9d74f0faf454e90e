"""A model as CasADi expressions, which optimisers can differentiate to any order."""

from functools import partial, reduce
from typing import Any

import numpy as np

from lmnet.errors import import_extra
from lmnet.exporters.evaluation import Evaluation, positions_of
from lmnet.exporters.expressions import Value
from lmnet.exporters.program import describe, plain_model

_ELEMENTWISE = {
    **{"add": "plus", "subtract": "minus", "multiply": "times", "divide": "rdivide", "larger": "fmax"},
    **{"exp": "exp", "share": "exp", "sqrt": "sqrt"},
}


def to_casadi(model: Any, *, extrapolation: bool = False) -> Any:
    """The model as a `casadi.Function` of native SX expressions, on columns in the user's units.

    A static model gives `y = f(x)`, with a category as its code. A dynamic one gives one step,
    `next_state, y = f(state, u)`, where `model.state(past)` is a state to start from. `extrapolation` adds that score
    as a last result. A dynamic model's state then ends in an entry for each output and one more, which start at zero.
    """
    casadi = import_extra("casadi", "casadi")
    program = describe(plain_model(model), scored=bool(extrapolation))
    arguments, results = [program.x], {"y": program.y}
    if dynamics := program.dynamics:
        arguments, results = [dynamics.state, program.x], {"next_state": dynamics.next_state, "y": program.y}
    if program.score is not None:
        results["extrapolation"] = program.score
    symbols = {one: casadi.SX.sym(one.name, len(one)) for one in arguments}
    evaluate = Evaluation(partial(_apply, casadi), symbols)
    expressions = [casadi.densify(evaluate(one)) if len(one) else casadi.SX(0, 1) for one in results.values()]
    names = [one.name for one in arguments]
    return casadi.Function("lmnet", list(symbols.values()), expressions, names, list(results), {"cse": True})


def _apply(casadi: Any, value: Value, arguments: list[Any]) -> Any:
    def spread(one: Any) -> Any:
        return casadi.repmat(one, value.shape[0] // one.size1(), value.shape[1] // one.size2())

    if value.operation in _ELEMENTWISE:
        return getattr(casadi, _ELEMENTWISE[value.operation])(*map(spread, arguments))
    step: list[Any] = [value.operation, *arguments]
    match step:
        case ["number" | "table" | "positions"]:
            return casadi.SX(casadi.DM(np.reshape(value.data, value.shape).astype(float)))
        case "square", x:
            return x * x
        case "clip", x, low, high:
            # Unlike fmin and fmax, which halve the slope on a bound, this keeps the slope from inside there.
            return casadi.if_else(x < low, spread(low), casadi.if_else(x > high, spread(high), x))
        case "within", x, low, high:
            return casadi.logic_and(x >= low, x < high)
        case "take" | "slice", column:
            return column[positions_of(value).tolist(), 0]
        case "reshape", column:
            return casadi.reshape(column, *value.shape)
        case "join", *parts:
            return casadi.vertcat(*parts)
        case "affine", weights, column, start:
            return start + casadi.mtimes(weights, column)
        case "sum", matrix:
            return casadi.sum2(matrix)
        case "min" | "max", matrix:
            return reduce(getattr(casadi, f"f{value.operation}"), casadi.horzsplit(matrix))
        case "piece", column, _, _:
            # A row for each entry, with a one at its piece.
            passed = [casadi.vertcat(1, column[k] >= casadi.DM(knots), 0) for k, knots in enumerate(value.data)]
            return casadi.diagcat(*((one[:-1] - one[1:]).T for one in passed))
        case "lookup", values, pieces:
            return casadi.mtimes(pieces, values)
    raise NotImplementedError(value.operation)
