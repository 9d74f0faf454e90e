"""A calibration map: the best settings at each node of a grid of operating points."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from lmnet.analysis.expressions import position_in
from lmnet.analysis.optimum import add_column, table_of
from lmnet.analysis.problem import Problem
from lmnet.analysis.smoothing import Smoother, continued, differences
from lmnet.analysis.solver import solve, trial_shares, why_infeasible
from lmnet.analysis.space import Space, count, named_values, number
from lmnet.errors import DataError, InfeasibleError
from lmnet.network.arrays import Array, Indices, Mask

MAX_NODES = 10_000
OK, OUTSIDE = "ok", "outside the data"
BREAKPOINTS = 9


@dataclass(frozen=True, eq=False)
class CalibrationMap:
    """`settings` and `outputs` hold an array for each name, with a dimension for each of the `axes`, as `status` does.

    A node's status is "ok", "outside the data", where the settings continue those of its neighbours, or "misses "
    and the limits, where they come as near to those as they can.
    """

    axes: dict[str, Array]
    settings: dict[str, Array]
    outputs: dict[str, Array]
    status: Any
    units: dict[str, str]
    table: pd.DataFrame  # A row for each node. The last axis runs fastest.
    notes: list[str]
    problem: Problem = field(repr=False)
    changes: Array = field(repr=False)

    @property
    def feasible(self) -> bool:
        """Whether every node inside the data meets every limit."""
        return bool(np.isin(self.status, [OK, OUTSIDE]).all())

    def solve_at(self, over: Any) -> CalibrationMap:
        """The same problem on other breakpoints, with the same change allowed between neighbours."""
        return _solved(self.problem, _axes(over, self.problem.space), self.changes)

    def __repr__(self) -> str:
        grid = " × ".join(f"{len(points)} {name}" for name, points in self.axes.items())
        return "\n".join([f"A map of {', '.join(self.settings)} over {grid}.", *self.notes])


def calibration_map(problem: Problem, over: Any, max_change: Any) -> CalibrationMap:
    space, axes = problem.space, _axes(over, problem.space)
    for j, allowed in space.codes.items():
        if len(allowed) > 1:
            raise DataError(f"A map cannot interpolate between the levels of {space.inputs[j].name!r}. Fix it.")
    changes = np.full(len(space.inputs), np.inf)
    for name, value in named_values(max_change, "max_change").items():
        j = position_in(space.inputs, name, "max_change")
        changes[j] = number(value, f"max_change: {name!r}")
        if j in axes or changes[j] < 0:
            raise DataError(f"max_change: {name!r} must be a setting, not an axis, and its change not negative.")
    return _solved(problem, axes, changes)


def _axes(over: Any, space: Space) -> dict[int, Array]:
    names = [over] if isinstance(over, str) else over
    axes = {}
    wanted: Mapping[Any, Any] = names if isinstance(names, Mapping) else dict.fromkeys(names, BREAKPOINTS)
    for name, given in wanted.items():
        j = position_in(space.inputs, name, "over")
        if j in axes or j in space.codes or space.low[j] == space.high[j]:
            raise DataError(f"over: {name!r} cannot be an axis, as it is fixed, a category or named twice.")
        if np.ndim(given) == 0:
            axes[j] = np.linspace(space.low[j], space.high[j], count(given, f"over: {name}", 2, MAX_NODES))
        else:
            axes[j] = np.array([number(point, f"over: {name!r}") for point in given])
        if not len(axes[j]) or np.any(np.diff(axes[j]) <= 0):
            raise DataError(f"over: The breakpoints of {name!r} must increase.")
    nodes = math.prod(len(points) for points in axes.values())
    if not axes or nodes > MAX_NODES:
        raise DataError(f"over: A map needs an axis, and may have {MAX_NODES:,} nodes. This one has {nodes:,}.")
    if set(space.free) <= set(axes):
        raise DataError("Every input is fixed or an axis, so there is no setting to choose.")
    return axes


def _solved(problem: Problem, axes: dict[int, Array], changes: Array) -> CalibrationMap:
    model, shape = problem.model, tuple(len(points) for points in axes.values())
    nodes = np.stack(np.meshgrid(*axes.values(), indexing="ij"), axis=-1).reshape(-1, len(axes))
    spaces = [problem.space.at(list(axes), node) for node in nodes]
    X, inside, feasible = _node_by_node(problem, spaces)
    if not feasible.any():
        middle = np.flatnonzero(inside)[inside.sum() // 2] if inside.any() else len(nodes) // 2
        cause = why_infeasible(problem, spaces[middle])
        raise InfeasibleError(
            f"No node of the map is feasible. At {_place(problem, axes, X[middle])}: {cause}", cause.limits
        )
    free, steps = spaces[0].free, differences(shape)
    X[:, free] = continued(X[:, free], inside, steps)
    if np.isfinite(changes[free]).any():
        X = _drivable(Smoother(problem, X, free, steps, changes, inside), X, inside, steps)
    status, notes = _verdicts(problem, axes, X, inside, feasible)
    table = table_of(problem, X)
    add_column(table, "status", status)
    return CalibrationMap(
        {model.inputs[j].name: points for j, points in axes.items()},
        {model.inputs[j].name: X[:, j].reshape(shape) for j in free},
        {one.variable.name: y.reshape(shape) for one, y in zip(model.outputs, model.predict(X).T, strict=True)},
        status.reshape(shape),
        dict(table.attrs["units"]),
        table,
        notes,
        problem,
        changes,
    )


def _node_by_node(problem: Problem, spaces: list[Space]) -> tuple[Array, Mask, Mask]:
    """Each node's best settings, whether any setting there is inside the data, and whether one meets the limits."""
    shares = trial_shares(problem, spaces[0], 256 if len(spaces[0].free) < 3 else 1024)
    quick, limits = replace(problem, starts=-(-problem.starts // 3)), len(problem.limits)
    rows: list[Array] = []
    inside, feasible = np.ones(len(spaces), dtype=bool), np.zeros(len(spaces), dtype=bool)
    for node, space in enumerate(spaces):
        trials = problem.evaluate(space.place(shares))
        if problem.violations(trials)[:, limits:].sum(axis=1).min() > 0.05:
            inside[node] = False
            rows.append(space.low)
            continue
        found = solve(quick, space, shares, rows[-1:])
        feasible[node] = found.violation == 0
        if not feasible[node] and limits:
            found = solve(quick, space, shares, [found.x], soft=range(limits))
            if found.violation == found.cost == 0:
                found, feasible[node] = solve(quick, space, shares, [found.x]), True
        inside[node] = found.violation == 0
        rows.append(found.x)
    return np.array(rows), inside, feasible


def _drivable(smoother: Smoother, X: Array, inside: Mask, steps: Any) -> Array:
    """Neighbours may sit in different valleys, so the search also starts from maps that keep to one of them."""
    shares = smoother.shares(X)
    if smoother.allows(shares):
        return X
    typical = shares[inside][:: max(1, inside.sum() // 24)]
    flat = min((np.tile(one, (len(shares), 1)) for one in typical), key=smoother.merit)
    starts = [
        smoother.nearest_allowed(shares, np.where(inside, 1.0, 1e-3)),
        flat,
        np.tile(shares.mean(axis=0), (len(shares), 1)),
    ]
    best = smoother.improve(min((smoother.improve(start, 24) for start in starts), key=smoother.merit), first_move=0.02)
    if not inside.all():
        best = smoother.nearest_allowed(continued(best, inside, steps), np.where(inside, 1e3 * len(inside), 1.0))
    return smoother.rows(best)


def _verdicts(
    problem: Problem, axes: Mapping[int, Array], X: Array, inside: Mask, feasible: Mask
) -> tuple[Any, list[str]]:
    excess, count = problem.violations(problem.evaluate(X)), len(problem.limits)
    broken = np.column_stack([excess[:, :count] > 0, excess[:, count:].any(axis=1)]) & inside[:, None]
    names = np.array([*(limit.text for limit in problem.limits), "the training data"], dtype=object)
    status = np.array([f"misses {' and '.join(names[row])}" if row.any() else OK for row in broken], dtype=object)
    status[~inside] = OUTSIDE
    notes = []
    if not inside.all():
        notes.append(
            f"{np.sum(~inside)} of {len(X)} nodes lie outside the training data. Their settings continue those of "
            "their neighbours, and are neither optimised nor held to the limits."
        )
    for name, column in zip(names, broken.T, strict=True):
        for nodes, cause in ((column & ~feasible, "cannot be met"), (column & feasible, "is missed for max_change")):
            if nodes.any():
                what = f"Staying inside {name}" if name is names[-1] else name
                notes.append(
                    f"{what} {cause} at {nodes.sum()} of {len(X)} nodes, such as {_place(problem, axes, X[nodes][0])}."
                )
    return status, notes


def _place(problem: Problem, columns: Mapping[int, Array] | Indices, x: Array) -> str:
    return ", ".join(f"{problem.model.inputs[j].name} = {x[j]:.4g}" for j in columns)
