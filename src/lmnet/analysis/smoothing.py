"""The best map whose settings change little between neighbouring nodes, by a sequence of sparse linear programs.

The limits on change are linear, and hold exactly. The model's limits are linearised, and their excess is penalised.
"""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.linalg import spsolve

from lmnet.analysis.problem import Problem
from lmnet.network.arrays import Array, Indices, Mask

_PENALTY = 200.0
_MARGIN = 2e-5
_STEPS = 80
_SETTLED = 2e-5


def differences(shape: tuple[int, ...]) -> sparse.csr_array:
    """(pairs of neighbours, nodes)"""
    nodes = np.arange(np.prod(shape)).reshape(shape)
    first, second = (
        np.concatenate([np.delete(nodes, end, axis).ravel() for axis in range(len(shape))]) for end in (-1, 0)
    )
    identity = sparse.eye_array(nodes.size, format="csr")
    return identity[second] - identity[first]


def continued(values: Array, known: Mask, steps: sparse.csr_array) -> Array:
    """With each unknown node at the mean of its neighbours."""
    values, unknown = values.copy(), np.flatnonzero(~known)
    if len(unknown):
        laplacian = (steps.T @ steps).tocsr()[unknown]
        solved = spsolve(laplacian[:, unknown].tocsc(), -laplacian[:, np.flatnonzero(known)] @ values[known])
        values[unknown] = solved.reshape(len(unknown), -1)
    return values


class Smoother:
    """Works on each free input's share of its range. Nodes that are not `inside` only have to keep to the changes."""

    def __init__(
        self, problem: Problem, X: Array, free: Indices, steps: sparse.csr_array, changes: Array, inside: Mask
    ):
        self._problem, self._X, self._free, self._inside = problem, X, free, inside
        self._low, self._high = problem.space.low[free], problem.space.high[free]
        limited = np.flatnonzero(np.isfinite(changes[free]))
        one_way = sparse.kron(steps, sparse.eye_array(len(free), format="csr")[limited], format="csr")
        self._steps = sparse.vstack([one_way, -one_way], format="csr")
        # A little less than is allowed, for the tolerance of the linear programs.
        most = np.maximum((changes[free] / (self._high - self._low))[limited] - 3e-7, 0)
        self._most = np.tile(most, 2 * steps.shape[0])

    def shares(self, X: Array) -> Array:
        return (X[:, self._free] - self._low) / (self._high - self._low)

    def rows(self, shares: Array) -> Array:
        X = self._X.copy()
        X[:, self._free] = np.clip(self._low * (1 - shares) + self._high * shares, self._low, self._high)
        return X

    def allows(self, shares: Array) -> bool:
        return bool(np.all(self._steps @ shares.ravel() <= self._most + 2e-7))

    def merit(self, shares: Array) -> float:
        values = self._problem.evaluate(self.rows(shares)[self._inside])
        excess = self._problem.violations(values)
        # A broken limit also has a fixed price, so that a map that keeps to all of them wins.
        return float(values[:, 0].sum() + _PENALTY * excess.sum() + excess.any(axis=1).sum())

    def nearest_allowed(self, shares: Array, weights: Array) -> Array:
        """The map with the least weighted sum of distances, by moves up and moves down."""
        flat, cost = shares.ravel(), np.repeat(weights, shares.shape[1])
        bounds = np.column_stack([np.zeros(2 * len(flat)), np.maximum(np.concatenate([1 - flat, flat]), 0)])
        matrix = sparse.hstack([self._steps, -self._steps])
        up, down = np.split(linprog(np.tile(cost, 2), matrix, self._most - self._steps @ flat, bounds=bounds).x, 2)
        return shares + (up - down).reshape(shares.shape)

    def improve(self, shares: Array, steps: int = _STEPS, first_move: float = 0.1) -> Array:
        """Each setting has a limit on its move, which shrinks when it turns back and grows when it goes on."""
        reach, before = np.full(shares.shape, first_move), np.zeros(shares.shape)
        best, least = shares, self.merit(shares)
        for step in range(steps):
            move = self._move(shares, np.where(self._inside[:, None], reach, 1.0))
            shares = np.clip(shares + move, 0, 1)
            if (merit := self.merit(shares)) < least:
                best, least = shares, merit
            onward = (move * before > 0) & (np.abs(move) > 0.9 * reach)
            reach = np.clip(reach * np.where(move * before < 0, 0.5, np.where(onward, 1.3, 0.95)), 1e-5, None)
            # The cap falls in the end, since a linearised limit is only met once the moves are small.
            reach, before = np.minimum(reach, min(0.2, 1e-4 * 1.4 ** (steps - step))), move
            if np.abs(move[self._inside]).max() < _SETTLED:
                break
        return best

    def _move(self, shares: Array, reach: Array) -> Array:
        problem, (nodes, width) = self._problem, shares.shape
        values, gradients = problem.linearise(self.rows(shares))
        gradients = gradients[:, :, self._free] * (self._high - self._low) * self._inside[:, None, None]
        equations = np.flatnonzero(problem.equations)
        excess = np.hstack([values[:, 1:] + _MARGIN * ~problem.equations, -values[:, 1 + equations]])
        slopes = np.concatenate([gradients[:, 1:], -gradients[:, 1 + equations]], axis=1)
        within_reach = excess + (np.abs(slopes) * reach[:, None]).sum(axis=2) > 0
        node, limit = np.nonzero(within_reach & self._inside[:, None])
        columns = (node[:, None] * width + np.arange(width)).ravel()
        starts = np.arange(len(node) + 1) * width
        linearised = sparse.csr_array((slopes[node, limit].ravel(), columns, starts), (len(node), nodes * width))
        room = np.maximum(self._most - self._steps @ shares.ravel(), -1e-9)
        tight = np.flatnonzero(abs(self._steps) @ reach.ravel() > room)
        padding = sparse.csr_array((len(tight), len(node)))
        matrix = sparse.vstack(
            [sparse.hstack([linearised, -sparse.eye_array(len(node))]), sparse.hstack([self._steps[tight], padding])]
        )
        lowest = np.concatenate([np.maximum(-reach, -shares).ravel(), np.zeros(len(node))])
        highest = np.concatenate([np.minimum(reach, 1 - shares).ravel(), np.full(len(node), np.inf)])
        cost = np.concatenate([gradients[:, 0].ravel(), np.full(len(node), _PENALTY)])
        ends = np.concatenate([-excess[node, limit], room[tight]])
        result = linprog(cost, matrix, ends, bounds=np.column_stack([lowest, highest]), options={"presolve": False})
        return result.x[: shares.size].reshape(shares.shape) if result.success else np.zeros(shares.shape)
