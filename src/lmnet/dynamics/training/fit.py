"""A tree on its way down the simulation error, on one course."""

import math
from dataclasses import dataclass, replace

import numpy as np

from lmnet.dynamics.training.coordinates import in_basis, observed_basis, whitening
from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.noise import NOISE_FLOOR, Noise
from lmnet.dynamics.training.prior import Prior
from lmnet.dynamics.training.tree import SimulationError, Tree
from lmnet.errors import UnsuitableError
from lmnet.estimation.levenberg import minimise
from lmnet.network.arrays import Array, Indices

_STEPS_PER_ROUND = 6
# Steps are counted as if each curvature served so many gradients. A dearer one serves more, and fewer are taken.
_REUSES, _MOST_REUSES = 6, 30
# Polishing ends when a round lowers the error by less than this share.
_SETTLED = 0.004
# A step must gain the loss of so many rows.
_LEAST_GAIN = 3.0
# A race between candidates: the steps of each heat, and how many go on from it.
_HEATS = ((2, 2), (3, 1))


@dataclass
class Effort:
    """Work is counted in estimated seconds, so that what a budget buys does not depend on the machine or its load."""

    deadline: float = math.inf  # On time.monotonic.
    spent: float = 0.0


def overall(errors: Array) -> float:
    """The geometric mean over outputs, which no output's unit can sway."""
    return float(np.exp(np.log(np.maximum(errors, NOISE_FLOOR)).mean()))


@dataclass(frozen=True, eq=False)
class Fit:
    tree: Tree
    prior: Prior
    course: Course
    starts: Array  # An initial state for each segment of the course.
    noise: Noise
    damping: float = 1e-3
    cost: float = math.inf  # The loss with the prior's part.
    error: float = math.inf

    @classmethod
    def of(
        cls, taps: Indices, linear: Array, course: Course, starts: Array, used: tuple[Array, Array], integrates: bool
    ) -> tuple[Fit, Array]:
        """A linear model in coordinates that suit its own free run, and the matrix to them from its initial states.

        `used` are the matrices from the taps to the regressors and to the scheduling variables.
        """
        plain, hidden = np.eye(1 + len(taps)), len(linear) - course.n_outputs
        problem = SimulationError(Tree.of(taps, linear, plain, plain), course)
        if not problem.run(np.concatenate([np.zeros(problem.tree.size), starts.ravel()])):
            raise UnsuitableError("Its linear estimate is unstable.")
        v, basis = problem.visited()[1], np.eye(starts.shape[1])
        if hidden:
            basis[-hidden:, -hidden:] = own = observed_basis(linear, v[1 : 1 + hidden], course.n_outputs)
            linear, starts = in_basis(linear, own, np.asarray(np.linalg.inv(own), float)), starts @ basis.T
            v[1 : 1 + hidden] = own @ v[1 : 1 + hidden]
        tree = Tree.of(taps, linear, whitening(v, used[0]), whitening(v, used[1]), integrates)
        course.noise = Noise.of(course.residuals(), course.seen)
        at_start = SimulationError(tree, course).linearise(np.concatenate([tree.parameters(), starts.ravel()]))
        return cls(tree, Prior.initial(tree, course, at_start.curvature), course, starts, course.noise), basis

    def parameters(self) -> Array:
        return np.concatenate([self.tree.parameters(), self.starts.ravel()])

    def run(self) -> SimulationError | None:
        """Leaves the run on the course's tape. None if it runs away."""
        self.course.noise = self.noise
        problem = SimulationError(self.tree, self.course)
        return problem if problem.run(self.parameters()) else None

    def descend(self, steps: int, effort: Effort, *, adapt: bool = False) -> Fit:
        """Levenberg-Marquardt steps. `adapt` then renews the prior and the noise."""
        tree, course, problem = self.tree, self.course, self.run()
        if problem is None:
            return replace(self, cost=math.inf, error=math.inf)
        if not len(tree.gates) and course.series.n_inputs:
            # Left free, a linear model fits what is nonlinear with poles near the unit circle.
            radius = problem.pole_radius(self.parameters())
            problem.pole_limit = max(radius, (1 + radius) / 2 + 0.2 / np.diff(course.segments).max())
        reuse = int(np.clip(problem.curvature_seconds / problem.slope_seconds, _REUSES, _MOST_REUSES))
        reuse, steps = (reuse, math.ceil(steps * _REUSES / reuse)) if len(tree.gates) else (0, steps)
        precisions = self.prior.precisions(tree.size + self.starts.size)
        descent = minimise(
            problem,
            self.parameters(),
            steps=steps,
            prior=precisions,
            damping=min(self.damping, 1.0),
            tolerance=_LEAST_GAIN / len(course.rows),
            floor=precisions,
            deadline=effort.deadline,
            follow=problem.follow,
            reuse=reuse,
        )
        effort.spent += problem.spent
        parameters, prior, noise = descent.parameters, self.prior, self.noise
        tree, starts = tree.with_parameters(parameters), parameters[tree.size :].reshape(self.starts.shape)
        error = math.inf
        if adapt and descent.linearised is not None:
            problem.run(parameters)
            prior, noise = prior.updated(tree, descent.linearised.curvature), Noise.of(course.residuals(), course.seen)
            error = overall(course.errors(course.seen))
        cost = descent.loss + float(precisions @ parameters**2)
        return Fit(tree, prior, course, starts, noise, descent.damping, cost, error)

    def polish(self, steps: int, effort: Effort) -> Fit:
        fit = replace(self, error=math.inf)
        for _ in range(-(-steps // _STEPS_PER_ROUND)):
            before, fit = fit.error, fit.descend(min(steps, _STEPS_PER_ROUND), effort, adapt=True)
            if not abs(before - fit.error) > _SETTLED * fit.error:
                break
        return fit


def race(field: list[Fit], effort: Effort) -> Fit:
    for steps, places in _HEATS:
        field = sorted((fit.descend(steps, effort) for fit in field), key=lambda fit: fit.cost)[:places]
    return field[0]
