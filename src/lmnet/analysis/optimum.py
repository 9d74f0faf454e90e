"""The best settings, and the trade-off between two objectives."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmnet.analysis import intervals
from lmnet.analysis.expressions import Formula, limit_on
from lmnet.analysis.problem import Problem
from lmnet.analysis.solver import solve, solve_or_explain, trial_shares
from lmnet.analysis.space import quantities
from lmnet.network.arrays import Array

# A limit is active if it is within this share of its spread.
_ACTIVE = 1e-3


@dataclass(frozen=True, eq=False)
class Optimum:
    inputs: pd.Series
    outputs: pd.Series  # The model's predictions there.
    std: pd.Series  # Of a new measurement of each output.
    value: float  # The objective.
    extrapolation: float
    active: tuple[str, ...]  # What keeps the objective from getting better.
    table: pd.DataFrame  # The same as one row.

    def __repr__(self) -> str:
        width = max(map(len, [*self.inputs.index, *self.outputs.index]))
        lines = [f"{name:<{width}}  {v if isinstance(v, str) else format(v, '.6g')}" for name, v in self.inputs.items()]
        lines += [f"{name:<{width}}  {value:.6g} ± {self.std[name]:.2g}" for name, value in self.outputs.items()]
        if self.extrapolation > 1:
            lines.append(f"This lies outside the training data (score {self.extrapolation:.3g}).")
        return "\n".join([*lines, *([f"Limited by {'; '.join(self.active)}."] if self.active else [])])


def optimum(problem: Problem) -> Optimum:
    x, model, space = solve_or_explain(problem), problem.model, problem.space
    near = problem.evaluate(x[None])[0, 1:] > -_ACTIVE
    active = [limit.text for limit, is_near in zip(problem.limits, near, strict=False) if is_near]
    for j in space.free:
        for end, word in ((space.low[j], "lowest"), (space.high[j], "highest")):
            if abs(x[j] - end) <= 1e-6 * (space.high[j] - space.low[j]):
                active.append(f"the {word} {space.inputs[j].name}")
    if near[len(problem.limits) + 1 :].any():
        active.append("the edge of the training data")
    names = [output.variable.name for output in model.outputs]
    return Optimum(
        space.frame(x[None]).iloc[0].rename(None),
        pd.Series(model.predict(x[None])[0], names),
        pd.Series(intervals.standard_deviation(model, x[None])[0], names),
        _value(problem, problem.objective, x),
        float(intervals.score(model, x[None])[0]),
        tuple(active),
        table_of(problem, x[None]),
    )


def trade_off(problem: Problem, other: Formula, sign: int, points: int) -> pd.DataFrame:
    """From the best of the first objective to the best of the other, which is held to evenly spaced limits."""
    reverse = replace(problem, objective=other, sign=sign)
    rows, last = [solve_or_explain(problem)], solve_or_explain(reverse)
    shares = trial_shares(problem, problem.space)
    worst, best = _value(problem, other, rows[0]), _value(problem, other, last)
    # A limit at the very best value would leave the solver no room.
    for bound in np.linspace(worst, best + 1e-5 * (worst - best), points)[1:]:
        held = problem.with_limits(*problem.limits, limit_on(other, sign, bound))
        found = solve(held, problem.space, shares, [rows[-1], last])
        rows.append(last if found.violation else found.x)
    X = np.array(rows)
    first, second = (np.round(one.evaluate(X)[:, 0], 7) for one in (problem, reverse))
    order = np.lexsort([second, first])
    improves = second[order] < np.minimum.accumulate(np.append(np.inf, second[order]))[:-1]
    return table_of(problem, X[order[improves]], other)


def table_of(problem: Problem, X: Array, *objectives: Formula) -> pd.DataFrame:
    """The inputs, each output with its standard deviation, objectives that are formulas, and the extrapolation."""
    model, table = problem.model, problem.space.frame(X)
    predictions, deviations = model.predict(X), intervals.standard_deviation(model, X)
    for output, values in zip(model.outputs, predictions.T, strict=True):
        add_column(table, output.variable.name, values, output.variable.unit)
    for objective in (problem.objective, *objectives):
        if not isinstance(objective.tree, int):
            add_column(table, objective.text, objective(quantities(model, X, objective.uses))[0][:, 0])
    for output, values in zip(model.outputs, deviations.T, strict=True):
        add_column(table, f"{output.variable.name}_std", values, output.variable.unit)
    add_column(table, "extrapolation", intervals.score(model, X))
    return table


def add_column(table: pd.DataFrame, name: str, values: object, unit: str = "") -> None:
    while name in table:
        name += "_"
    table[name] = values
    if unit:
        table.attrs["units"][name] = unit


def _value(problem: Problem, formula: Formula, x: Array) -> float:
    return float(formula(quantities(problem.model, x[None], formula.uses))[0].item())
