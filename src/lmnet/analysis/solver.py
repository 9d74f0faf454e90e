"""The best settings at one operating point: a broad sample, then SLSQP from its best few, with exact gradients."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from lmnet.analysis.intervals import score
from lmnet.analysis.problem import Problem
from lmnet.analysis.space import Space, quantities
from lmnet.errors import InfeasibleError
from lmnet.network.arrays import Array, Mask

# The solver aims this far inside a limit, so that its rounding never breaks one.
_MARGIN = 1e-7
_STEPS = 60


class Found(NamedTuple):
    x: Array
    violation: float
    cost: float


def trial_shares(problem: Problem, space: Space, count: int = 4096) -> Array:
    return space.sobol(problem.seed).random(count)


def solve(
    problem: Problem, space: Space, shares: Array, hints: Sequence[Array] = (), soft: Sequence[int] = ()
) -> Found:
    """The point of least cost among those of least violation.

    If some limits are named `soft`, their squared excess is the cost, and only the others count as violations.
    """
    X = np.vstack([*(np.clip(hint, space.low, space.high) for hint in hints), space.place(shares)])
    search = _Search(problem, space, list(soft))
    violations, costs = search.judge(problem.evaluate(X))
    best = min(np.flatnonzero(violations == violations.min()), key=costs.__getitem__)
    found = [Found(X[best], violations[best], costs[best])]
    if len(space.free):
        merits, points = costs + 10 * violations, space.coordinates(X)
        apart = (0.15 * np.sqrt(len(space.free))) ** 2
        start = best if violations[best] == 0 else merits.argmin()
        for _ in range(problem.starts):
            found.append(search.descend(X[start]))
            merits[np.square(points - points[start]).sum(axis=1) < apart] = np.inf
            if not np.isfinite(merits[start := merits.argmin()]):
                break
    return min(found, key=lambda one: (one.violation, one.cost))


def solve_or_explain(problem: Problem, hints: Sequence[Array] = ()) -> Array:
    found = solve(problem, problem.space, trial_shares(problem, problem.space), hints)
    if found.violation > 0:
        raise why_infeasible(problem, problem.space)
    return found.x


def why_infeasible(problem: Problem, space: Space) -> InfeasibleError:
    """Names a smallest set of limits that cannot be met together, and how near the last of them can come."""
    shares, limits = trial_shares(problem, space), list(problem.limits)

    def feasible(some: list, trusted: bool = problem.trusted) -> bool:
        return solve(replace(problem, limits=tuple(some), trusted=trusted), space, shares).violation == 0

    if not feasible([]):
        return InfeasibleError(_outside(problem, space, shares))
    for limit in problem.limits[::-1]:
        if not feasible(others := [one for one in limits if one is not limit]):
            limits = others
    *others, last = limits
    x = solve(problem.with_limits(*limits), space, shares, soft=[len(others)]).x
    reached = last.subject(quantities(problem.model, x[None], last.uses))[0].item()
    together = f" together with {' and '.join(one.text for one in others)}" if others else ""
    where = "inside the training data" if problem.trusted else "within the bounds"
    message = f"{last.text} cannot be met{together} {where}. At best, {last.subject.text} is {reached:.6g}."
    if problem.trusted and feasible(limits, trusted=False):
        message += " The model meets it only where it extrapolates: measure there first."
    return InfeasibleError(message, [one.text for one in limits])


def _outside(problem: Problem, space: Space, shares: Array) -> str:
    advice = "Measure there first, or allow extrapolation with trusted=False (--extrapolate)."
    for variable, low, high in zip(space.inputs, space.low, space.high, strict=True):
        if high < variable.low or low > variable.high:
            value = high if high < variable.low else low
            known = f"{variable.low:g} to {variable.high:g}"
            return f"{variable.name} = {value:g} is outside its training range, {known}. {advice}"
    least = score(problem.model, space.place(shares)).min()
    return f"No allowed setting lies inside the training data; the least extrapolation score is {least:.3g}. {advice}"


class _Search:
    def __init__(self, problem: Problem, space: Space, soft: list[int]) -> None:
        self._problem, self._space, self._soft = problem, space, soft
        self._hard = np.ones(len(problem.equations), dtype=bool)
        self._hard[soft] = False

    def judge(self, values: Array) -> tuple[Array, Array]:
        """Each row's violation and cost."""
        excess = self._problem.violations(values)
        costs = np.square(excess[:, self._soft]).sum(axis=1) if self._soft else values[:, 0]
        return excess[:, self._hard].sum(axis=1), costs

    def descend(self, start: Array) -> Found:
        problem, space, free, soft = self._problem, self._space, self._space.free, self._soft
        low, high = space.low[free], space.high[free]
        visited = []

        @lru_cache(2)
        def at(key: bytes) -> tuple[Array, Array]:
            x, share = start.copy(), np.nan_to_num(np.frombuffer(key))
            x[free] = np.clip(low * (1 - share) + high * share, low, high)
            values, gradients = problem.linearise(x[None])
            visited.append((x, values))
            return values[0], gradients[0][:, free] * (high - low)

        def cost(share: Array) -> tuple[float, Array]:
            values, gradients = at(share.tobytes())
            if not soft:
                return values[0], gradients[0].copy()
            excess = np.where(problem.equations[soft], values[1:][soft], np.maximum(values[1:][soft], 0))
            return float(excess @ excess), 2 * excess @ gradients[1:][soft]

        def constraint(kind: str, chosen: Mask, margin: float) -> dict:
            return {
                "type": kind,
                "fun": lambda share: -at(share.tobytes())[0][1:][chosen] - margin,
                "jac": lambda share: -at(share.tobytes())[1][1:][chosen],
            }

        kinds = [("eq", self._hard & problem.equations, 0.0), ("ineq", self._hard & ~problem.equations, _MARGIN)]
        minimize(
            cost,
            (start[free] - low) / (high - low),
            jac=True,
            method="SLSQP",
            bounds=[(0, 1)] * len(free),
            constraints=[constraint(*kind) for kind in kinds if kind[1].any()],
            options={"maxiter": _STEPS, "ftol": 1e-10},
        )
        # The edge of the data has kinks, at which SLSQP may end on a worse point than one it passed.
        violations, costs = self.judge(np.vstack([values for _, values in visited]))
        best = np.lexsort([costs, violations])[0]
        return Found(visited[best][0], violations[best], costs[best])
