"""Keeping a tree's slope along some features on one side of zero, all over the training range.

A search finds where the slope is worst, and those points then penalise a wrong slope while the tree is refined.
Whatever wrong slope is left goes by a lift of the root's own slope.
"""

from collections.abc import Mapping

import numpy as np

from lmnet.estimation.levenberg import Linearised
from lmnet.estimation.quasi_newton import Search, follow
from lmnet.estimation.rows import Block
from lmnet.network import Network
from lmnet.network.arrays import Array
from lmnet.structure.growth import on_features
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import Tree
from lmnet.structure.task import Task

_DRAWN, _CLIMBERS, _TRIALS, _ROUNDS, _MOST_POINTS = 16384, 96, 16, 12, 1536
_STEP = 1e-4
# Slopes are in deviations of the target over half a feature's range.
_MARGIN, _TOLERANCE = 1e-3, 2e-3
_STIFFNESS = 0.02


class Guard:
    def __init__(self, task: Task, space: Space, signs: Mapping[int, float], random: np.random.Generator) -> None:
        self._task, self._space, self._signs, self._random = task, space, signs, random
        self._low = np.where(np.isin(np.arange(len(space.mean)), [w.feature for w in task.input_map.warps]), 0.0, -1.0)
        # A share of each coordinate lies on its bound, where no data holds the slope.
        drawn = self._inside(random.uniform(-1.15, 1.15, (_DRAWN, len(space.mean))))
        self._candidates = np.vstack([drawn, space.sample.features.T[:: 1 + len(space.sample.y) // _DRAWN]])
        self._points, self._steps = np.zeros((2, 0, len(space.mean)))
        self._worst: dict[int, float] = {}

    def tighten(self, tree: Tree) -> bool:
        """Adds the points of the worst slopes. True if they are bad enough to refine the tree again."""
        network = on_features(self._space.member(tree), self._task)
        for feature, sign in self._signs.items():
            points, slopes = self._search(network, feature, sign)
            self._worst[feature], points = float(slopes.min()), points[slopes < _MARGIN]
            steps = np.tile(sign * _STEP * np.eye(len(self._low))[feature], (len(points), 1))
            self._points = np.vstack([self._points, points])[-_MOST_POINTS:]
            self._steps = np.vstack([self._steps, steps])[-_MOST_POINTS:]
        return min(self._worst.values()) < -_TOLERANCE

    def lift(self, tree: Tree) -> None:
        """After `tighten`, and in place."""
        table = tree.parameters
        linear = (table["form"] == tree.root) & (table["second"] == 0) & (table["curve"] < 0)
        for feature, sign in self._signs.items():
            amount = sign * max(0.0, 1e-7 - 1.05 * self._worst[feature]) * self._space.spread[feature]
            table["value"][linear & (table["first"] == feature + 1)] += amount

    def around(self, objective: Objective, tree: Tree) -> Objective | Guarded:
        if not len(self._points):
            return objective
        ends = np.vstack([self._points, self._points + self._steps]).T
        block = Block(ends, np.zeros(ends.shape[1]), np.ones(ends.shape[1]))
        probe = Objective(tree, Sheet(block, self._space), block.weights)
        return Guarded(objective, probe, _STIFFNESS * len(self._space.sample.y))

    def _search(self, network: Network, feature: int, sign: float) -> tuple[Array, Array]:
        """Points of a wrong slope from all over, and those to which the worst lead by a shrinking random search."""

        def slopes_at(points: Array) -> Array:
            return sign * network.jacobian(points)[:, 0, feature]

        points = np.vstack([self._candidates, self._points])
        slopes = slopes_at(points)
        ranked = np.argsort(slopes)
        wrong = max(int(np.count_nonzero(slopes < _MARGIN)), 8 * _CLIMBERS)
        # Dense among the very worst and thinner after them, so that small pockets are met too.
        starts = ranked[np.unique(np.geomspace(1, wrong, 3 * _CLIMBERS // 2).astype(int) - 1)]
        found, each = points[starts], np.arange(len(starts))
        for radius in np.geomspace(0.3, 0.003, _ROUNDS):
            moves = radius * self._random.standard_normal((_TRIALS, *found.shape))
            trials = self._inside(found + moves * (np.arange(_TRIALS) > 0)[:, None, None])
            tried = slopes_at(trials.reshape(-1, found.shape[1])).reshape(_TRIALS, -1)
            found = trials[tried.argmin(axis=0), each]
        return np.vstack([points[starts], found]), np.append(slopes[starts], tried.min(axis=0))

    def _inside(self, points: Array) -> Array:
        return points.clip(self._low, 1.0)


class Guarded:
    """An objective plus `stiffness · Σ shortfall²`, over the slopes between the two halves of the probe's rows."""

    def __init__(self, objective: Objective, probe: Objective, stiffness: float) -> None:
        self._objective, self._probe, self._root = objective, probe, np.sqrt(stiffness)

    def loss(self, parameters: Array) -> float:
        shortfall = self._shortfall(parameters)
        return self._objective.loss(parameters) + float(shortfall @ shortfall)

    def slope(self, parameters: Array) -> tuple[Array, float]:
        (gradient, loss), (rows, shortfall) = self._objective.slope(parameters), self._active(parameters)
        return gradient + rows @ shortfall, loss + float(shortfall @ shortfall)

    def follow(self, search: Search, start: Array) -> None:
        follow(self.slope, search, start)

    def linearise(self, parameters: Array) -> Linearised:
        (curvature, gradient, loss), (rows, short) = self._objective.linearise(parameters), self._active(parameters)
        return Linearised(curvature + rows @ rows.T, gradient + rows @ short, loss + float(short @ short))

    def _shortfall(self, parameters: Array) -> Array:
        start, end = self._probe.state(parameters)[0].reshape(2, -1)
        return self._root * np.maximum(_MARGIN - (start - end) / _STEP, 0)

    def _active(self, parameters: Array) -> tuple[Array, Array]:
        shortfall = self._shortfall(parameters)
        active, rows = np.flatnonzero(shortfall), self._probe.jacobian(parameters)
        return (rows[:, active + len(shortfall)] - rows[:, active]) * (self._root / _STEP), shortfall[active]
