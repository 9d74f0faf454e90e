"""`suggest` and `optimize`: the next measurements, and the best settings."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lmnet.analysis import design, expressions
from lmnet.analysis.calibration import calibration_map
from lmnet.analysis.optimum import optimum, trade_off
from lmnet.analysis.problem import Problem
from lmnet.analysis.space import Space, count, variables_of
from lmnet.errors import DataError, InfeasibleWarning
from lmnet.estimators.coding import apply_coding
from lmnet.estimators.excitation import excitation_signal
from lmnet.estimators.options import seed_of
from lmnet.network import Model
from lmnet.network.arrays import Array


def suggest(
    model: Any = None,
    n: int = 10,
    bounds: Any = None,
    constraints: Any = None,
    *,
    fixed: Any = None,
    outputs: Any = None,
    measured: Any = None,
    dt: float | None = None,
    rates: Any = None,
    hold: Any = None,
    random_state: Any = 0,
) -> pd.DataFrame:
    """The next `n` points to measure, the most useful first.

    With a dynamic model or `dt`, they are `n` samples of a test signal, after a column "time".

    Args:
        model: A fitted model. None gives a first design, which fills the space.
        bounds: `{name: (lowest, highest)}`, or a list of levels for a category. By default the training ranges.
        constraints: Texts such as "speed * load <= 3000", which may name the model's outputs too, or functions
            that say which rows of a DataFrame are allowed.
        fixed: `{name: value}` for the inputs that stay as they are.
        outputs: The outputs to improve. By default all.
        measured: Points that have been measured or planned, which the new ones keep away from.
        dt: A test signal's sample time in seconds. By default the model's.
        rates: `{name: most change per second}` in a test signal. Other inputs step.
        hold: The shortest and longest time in seconds for which a test signal stays at a level.
    """
    dynamic = model.model_ if hasattr(model, "simulate") else None
    plain, seed = None if model is None or dynamic else _static(model, "suggest"), seed_of(random_state)
    if model is None and (bounds is None or not len(bounds)):
        raise DataError('A first design needs bounds, such as {"speed": (1000, 6000), "load": (0, 1)}.')
    space = Space.of(getattr(plain or dynamic, "inputs", None), bounds, fixed)
    given = list(constraints) if isinstance(constraints, list | tuple) else [constraints]
    texts, rules = [one for one in given if not callable(one)], [_rule(one, space) for one in given if callable(one)]
    if dynamic or (model is None and dt is not None):
        if outputs is not None or measured is not None:
            raise DataError("A test signal takes neither outputs to improve nor measured points.")
        return excitation_signal(dynamic, space, n, texts, rules, dt, rates, hold, seed)
    if not (dt is None and hold is None and (rates is None or not len(rates))):
        raise DataError("Rates and holds are for a test signal, which needs a dynamic model, or dt and no model.")
    n = count(n, "n", 1, design.MAX_POINTS)
    limits = expressions.limits(texts, space.inputs if plain is None else variables_of(plain))
    rules = [design.rule_of(limit, plain) for limit in limits] + rules
    taken = np.zeros((0, len(space.inputs))) if measured is None else apply_coding(measured, space.inputs, True)
    if plain is None:
        return space.frame(design.first_design(space, rules, n, taken, seed))
    known = [output.variable for output in plain.outputs]
    wanted = tuple(plain.outputs[expressions.position_in(known, name, "outputs")] for name in _listed(outputs))
    return space.frame(
        design.next_points(replace(plain, outputs=wanted or plain.outputs), space, rules, n, taken, seed)
    )


def optimize(
    model: Any,
    minimize: Any = None,
    maximize: Any = None,
    fixed: Any = None,
    constraints: Any = None,
    *,
    bounds: Any = None,
    over: Any = None,
    max_change: Any = None,
    points: int = 11,
    trusted: bool = True,
    starts: int = 8,
    random_state: Any = 0,
) -> Any:
    """The best settings as an `Optimum`; a `CalibrationMap` with `over`; or for two objectives their trade-off.

    Args:
        minimize, maximize: An output, or a formula of inputs and outputs. Two in all give a DataFrame of `points`
            settings, none of which is better than another in both.
        fixed: `{name: value}` for the inputs that are not to be chosen.
        constraints: Texts such as "nox <= 200" or "torque == 150", or `{name: (lowest, highest)}`.
        bounds: `{name: (lowest, highest)}`, or a list of levels for a category. By default the training ranges.
        over: The operating points of a map: `{name: breakpoints or their number}`, or just the names.
        max_change: `{name: change}`, the most that a setting may change between neighbouring nodes of the map.
        trusted: Whether to stay where the extrapolation score is at most 1.
        starts: The number of local searches.

    Raises:
        InfeasibleError: The limits cannot be met. It names them, and says how near one can come.
    """
    plain = _static(model, "optimize")
    variables = variables_of(plain)
    objectives = [
        (expressions.formula(text, variables, option), sign)
        for option, sign, given in (("minimize", 1, minimize), ("maximize", -1, maximize))
        for text in _listed(given, plain)
    ]
    if not 1 <= len(objectives) <= (2 if over is None else 1) or not all(one.uses for one, _ in objectives):
        names = ", ".join(repr(output.variable.name) for output in plain.outputs)
        raise DataError(f"Name one of {names} to minimize or maximize, or two for their trade-off without a map.")
    if max_change is not None and over is None:
        raise DataError("max_change limits the change between the nodes of a map, so it needs over.")
    limits = tuple(expressions.limits(constraints, variables))
    space, starts = Space.of(plain.inputs, bounds, fixed), count(starts, "starts", 1, 1000)
    problem = Problem(plain, space, *objectives[0], limits, trusted, starts, seed_of(random_state))
    if len(objectives) == 2:
        return trade_off(problem, *objectives[1], count(points, "points", 2, 1000))
    if over is None:
        return optimum(problem)
    result = calibration_map(problem, over, max_change)
    if not result.feasible:
        warnings.warn(" ".join(result.notes), InfeasibleWarning, stacklevel=2)
    return result


def _static(model: Any, function: str) -> Model:
    plain = model.model_ if hasattr(model, "from_model") else model
    if not isinstance(plain, Model):
        raise DataError(f"{function} takes a fitted static model, such as result.best, not a {type(model).__name__}.")
    return plain


def _listed(given: Any, model: Model | None = None) -> list[Any]:
    """With a model, a number is the position of an output."""
    items = [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    return [len(model.inputs) + one if model and isinstance(one, int) and one >= 0 else one for one in items]


def _rule(function: Callable[[pd.DataFrame], Any], space: Space) -> design.Rule:
    name = f"the constraint {getattr(function, '__name__', 'function')}"

    def allows(X: Array) -> Array:
        allowed = np.asarray(function(space.frame(X)))
        if allowed.dtype != bool or allowed.shape != (len(X),):
            raise DataError(f"{name.capitalize()} must return True or False for each row of the DataFrame.")
        return allowed

    return name, allows
