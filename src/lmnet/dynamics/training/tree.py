"""The model that training adjusts, and its simulation error as a problem for Levenberg-Marquardt."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from lmnet.dynamics.poles import pole_radius
from lmnet.dynamics.training import kernels
from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.expansion import Expansion, expand
from lmnet.dynamics.training.sensitivities import Derivatives
from lmnet.estimation.levenberg import Linearised
from lmnet.estimation.quasi_newton import Search
from lmnet.network.arrays import Array, Indices
from lmnet.network.partitions import tree_sides

_NO_SLOPE = np.zeros(0)
_NOWHERE = _NO_SLOPE, _NO_SLOPE, math.inf


@dataclass(frozen=True, eq=False)
class Tree:
    """A linear model of v = [1, taps], a change to it, and for each gate the difference between its two sides.

    A new gate with no difference changes nothing, and a prior on the differences draws regimes to their parent.
    Lagged signals are nearly collinear, so the parameters weigh whitened ones: `regress @ v` and `schedule @ v`.
    """

    taps: Indices
    linear: Array  # (outputs, 1 + taps)
    regress: Array
    schedule: Array
    splits: Indices
    differences: Array  # (outputs, 1 + gates, regressors)
    gates: Array
    integrates: bool = False  # Whether an output adds to its last value, which no parameter can change.

    @classmethod
    def of(cls, taps: Indices, linear: Array, regress: Array, schedule: Array, integrates: bool = False) -> Tree:
        none = np.zeros((len(linear), 1, len(regress))), np.zeros((0, len(schedule)))
        return cls(taps, linear, regress, schedule, np.zeros(0, np.int64), *none, integrates)

    @property
    def n_local_models(self) -> int:
        return len(self.splits) + 1

    @cached_property
    def size(self) -> int:
        return self.differences.size + self.gates.size

    @cached_property
    def shares(self) -> Array:
        """(1 + gates, regimes): how much of the change and of each difference a regime gets."""
        return np.vstack([np.ones(self.n_local_models), tree_sides(self.splits) / 2])

    @cached_property
    def expansion(self) -> Expansion:
        return Expansion(*map(np.ascontiguousarray, (self.linear, self.regress, self.schedule, self.shares)))

    def parameters(self) -> Array:
        return np.concatenate([self.differences.ravel(), self.gates.ravel()])

    def unpacked(self, parameters: Array) -> tuple[Array, Array]:
        differences, gates = parameters[: self.differences.size], parameters[self.differences.size : self.size]
        return differences.reshape(self.differences.shape), gates.reshape(self.gates.shape)

    def with_parameters(self, parameters: Array) -> Tree:
        differences, gates = self.unpacked(parameters)
        return replace(self, differences=differences, gates=gates)

    def plain(self, parameters: Array) -> tuple[Array, Array]:
        """The gates, (gates, 1 + taps), and the local models, (regimes, outputs, 1 + taps), as weights of v."""
        matrix, gates = self.empty_matrix(), len(self.gates)
        expand(self.expansion, parameters, matrix)
        return matrix.T[:gates], matrix.T[gates:].reshape(len(self.linear), gates + 1, -1).transpose(1, 0, 2)

    def empty_matrix(self) -> Array:
        return np.empty((1 + len(self.taps), len(self.gates) + len(self.linear) * self.n_local_models))

    def validities(self, arguments: Array) -> tuple[Array, Array]:
        """The gates' values and the validities, from the gates' arguments. Each has a column for each step."""
        gates = 0.5 + 0.5 * np.tanh(0.5 * arguments)
        validity = np.ones((len(gates) + 1, arguments.shape[1]))
        for k, old in enumerate(self.splits.tolist()):
            validity[old] -= np.multiply(validity[old], gates[k], out=validity[k + 1])
        return gates, validity

    def radius(self, n_inputs: int) -> float:
        """The slowest pole of the first local model."""
        return pole_radius(self.taps, self.plain(self.parameters())[1][0, :, 1:], n_inputs)

    def split(self, regime: int, gate: Array) -> Tree:
        differences = np.concatenate([self.differences, np.zeros_like(self.differences[:, :1])], axis=1)
        gates = np.vstack([self.gates, gate])
        return replace(self, splits=np.append(self.splits, regime), differences=differences, gates=gates)

    def with_state(self, order: int, update: Array) -> Tree:
        """With one more state after the `order` present ones. It follows `update @ v`, and acts on nothing yet."""
        taps, at = np.insert(self.taps, order, self.taps[order - 1] + [1, 0], axis=0), 1 + order
        linear = np.vstack([np.insert(self.linear, at, 0, axis=1), update])
        regress, schedule = (
            np.vstack([np.insert(matrix, at, 0, axis=1), np.eye(1 + len(taps))[at]])
            for matrix in (self.regress, self.schedule)
        )
        differences, gates = np.pad(self.differences, [(0, 1), (0, 0), (0, 1)]), np.pad(self.gates, [(0, 0), (0, 1)])
        return Tree(taps, linear, regress, schedule, self.splits, differences, gates, self.integrates)


class SimulationError:
    """The parameters are the tree's, and then each segment's initial state."""

    def __init__(self, tree: Tree, course: Course, pole_limit: float = math.inf) -> None:
        """A step that puts a pole of the first local model beyond `pole_limit` is rejected."""
        self.tree, self.course, self.pole_limit = tree, course, pole_limit
        self.spent = 0.0  # Estimated seconds.
        self._followed = _NOWHERE  # The parameters, Jᵀe and the loss of the last sweep, if a search ended with it.
        self._sides = np.vstack([tree.shares[1:] > 0, tree.shares[1:] != 0]).astype(float)
        self._plan = course.track.plan(tree.splits, tree.empty_matrix(), course.noise.table, course.given_starts)
        each_step = 35 + 15 * len(tree.gates) + 0.9 * self._plan.matrix.size
        self.slope_seconds = 7e-5 + 1e-9 * course.track.steps * each_step
        each_row = 150 + tree.size * (3.0 + 0.05 * len(course.feedback) * course.width)
        each_segment = 5e4 + 3 * tree.size**2
        nanoseconds = len(course.rows) * each_row + len(course.segments) * each_segment + 0.3 * tree.size**3
        self.curvature_seconds = 1e-9 * (5e5 + nanoseconds)

    def run(self, parameters: Array) -> bool:
        """Fills the course's tape, and returns whether the run stayed bounded."""
        bounded = self._sweep(parameters) < math.inf
        self._keep(parameters)
        return bounded

    def _sweep(self, parameters: Array, slope: Array = _NO_SLOPE) -> float:
        self._followed = _NOWHERE
        self.spent += self.slope_seconds * (1 if len(slope) else 0.35)
        return float(kernels.sweep(self._plan, self.tree.expansion, parameters, slope))

    def _keep(self, parameters: Array) -> None:
        """Makes the last sweep the one that the tape and the derivatives describe."""
        self._gates, self._local = self.tree.plain(parameters)
        self.course.track.write_back()

    def visited(self, most: int = 20_000) -> tuple[Indices, Array, Array]:
        """At most so many rows of the last run, and its v and validities with a column for each."""
        rows = np.flatnonzero(self.course.running)
        rows = rows[:: -(-len(rows) // most)]
        v = self.course.taps_at(rows)
        return rows, v, self.tree.validities(self._gates @ v)[1]

    def loss(self, parameters: Array) -> float:
        if self.pole_limit < math.inf and self.pole_radius(parameters) > self.pole_limit:
            return math.inf
        return self._sweep(parameters)

    def pole_radius(self, parameters: Array) -> float:
        return self.tree.with_parameters(parameters).radius(self.course.series.n_inputs)

    def average_radius(self) -> float:
        """The slowest pole of the last run's average slopes."""
        slopes = np.zeros(self.tree.linear[:, 1:].shape)
        slopes[:, self.course.fed_taps] = self._derivatives(self.visited(1000)[0]).slopes.mean(axis=2)
        return pole_radius(self.tree.taps, slopes, self.course.series.n_inputs)

    def slope(self, parameters: Array) -> tuple[Array, float]:
        """Jᵀe and the loss, by one run forwards and one backwards."""
        loss = self._sweep(parameters, slope := np.empty(len(parameters)))
        return slope if loss < math.inf else np.zeros(len(parameters)), loss

    def follow(self, search: Search, start: Array) -> None:
        slope, self._followed = np.empty(len(start)), _NOWHERE
        self.spent += self.slope_seconds * kernels.follow(search, self._plan, self.tree.expansion, slope)
        if np.array_equal(search.trial, search.point):
            self._followed = search.point, slope, search.loss

    def linearise(self, parameters: Array) -> Linearised:
        at, gradient, loss = self._followed
        if at is not parameters:
            gradient, loss = self.slope(parameters)
        if loss == math.inf:
            return Linearised(np.eye(len(parameters)), gradient, self._sweep(parameters))
        self._keep(parameters)
        self.spent += self.curvature_seconds
        return Linearised(self.course.curvature(self._derivatives, self.tree.size, self.average_radius), gradient, loss)

    def _derivatives(self, rows: Indices) -> Derivatives:
        tree, fed, v = self.tree, 1 + self.course.fed_taps, self.course.taps_at(rows)
        (regimes, width, size), steps = self._local.shape, len(rows)
        gates, validity = tree.validities(self._gates @ v)
        blended = (self._local.reshape(-1, size) @ v).reshape(regimes, width, steps)
        blended *= validity[:, None]
        new_side, both_sides = (self._sides @ blended.reshape(regimes, -1)).reshape(2, regimes - 1, width, steps)
        pulls = new_side - gates[:, None] * both_sides
        slopes = self._local[:, :, fed].transpose(1, 2, 0) @ validity + self._gates[:, fed].T @ pulls.transpose(1, 0, 2)
        return Derivatives(slopes, tree.shares @ validity, v.T @ tree.regress.T, pulls, v.T @ tree.schedule.T)
