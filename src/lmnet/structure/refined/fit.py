"""One tree on a sample of rows, with its prior and its noise: refining it, and weighing the result."""

import copy
import math
import time
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import cho_solve

from lmnet.estimation.evidence import Posterior
from lmnet.estimation.factors import cholesky
from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.network.arrays import Array, Indices
from lmnet.network.turns import let_others_work
from lmnet.structure.refined import outliers
from lmnet.structure.refined.monotone import Guard
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.offers import Offers
from lmnet.structure.refined.offsets import Recurring
from lmnet.structure.refined.prior import Prior
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.splits import Misfit
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import Tree

# Quasi-Newton steps for each factorisation.
_LEAST_STEPS, _MOST_STEPS, _PARAMETERS_A_STEP = 10, 60, 20
_TOLERANCE = 1e-3
_CURVES_AHEAD = 15
# A loss that still falls to this share in a round is not noise, and earns further rounds.
_FALLING, _FURTHER_ROUNDS = 0.85, 4
# With few rows to spare it may be noise all the same, unless there is next to none.
_AMPLE_FREEDOM, _NO_NOISE = 0.85, 2e-6
_DAMPING = 1e-2
# A share of the prior's curvature below which a derivative is left out of JᵀJ.
NEGLIGIBLE = 0.1


@dataclass(frozen=True, eq=False)
class Weighed:
    """A tree as it was at one stage. `evidence` is a negative logarithm, so lower is better."""

    tree: Tree
    posterior: Posterior
    variances: Array
    noise: float
    loss: float
    rows: int
    evidence: float
    discounted: Indices

    @property
    def penalty(self) -> Array:
        return self.noise / self.variances

    @property
    def effective_parameters(self) -> float:
        return float(self.posterior.determined.sum()) + self.tree.determined_offsets

    @property
    def cross_validation(self) -> float:
        """Generalised cross-validation, on the scale of the evidence."""
        error = max(self.loss / self.rows, 1e-22) / max(1 - self.effective_parameters / self.rows, 1e-3) ** 2
        return self.rows / 2 * math.log(error) + outliers.COST * len(self.discounted)


class Fit:
    """A function that changes `tree` also binds `prior` to it."""

    def __init__(self, space: Space, tree: Tree, guard: Guard | None, threads: int, deadline: float) -> None:
        self.space, self.tree, self.prior, self.guard = space, tree, Prior(tree), guard
        self.order: Indices | None = None
        # Until then there are no offsets, since they would take what splits are about to explain.
        self.has_stalled = False
        self._sheet, self._threads, self._deadline = Sheet(space.sample, space, _CURVES_AHEAD), threads, deadline
        y, features = space.sample.y, self._sheet.features
        self._outliers, self.noise, self._weights = outliers.Outliers(features, y), 0.1, space.sample.weights
        self._freedom = 1.0
        self._recurring = Recurring(features, space.additive & space.warpable)
        self._review(y - np.median(y), np.vstack([np.ones(len(y)), features]))

    @property
    def is_noisy(self) -> bool:
        return self.noise >= _NO_NOISE

    @property
    def rows_abound(self) -> bool:
        """Whether the parameters take up only a small share of them."""
        return self._freedom > _AMPLE_FREEDOM

    def fork(self) -> Fit:
        """A copy that can be refined further, whatever becomes of this one."""
        other = copy.copy(self)
        other.tree = self.tree.with_values(self.tree.values)
        other.prior = self.prior.copy_for(other.tree)
        other._outliers = copy.copy(self._outliers)
        vars(other).pop("misfit", None)
        return other

    def refine(self, rounds: int) -> None:
        """Levenberg-Marquardt on all parameters, with the variances set anew between its steps."""
        let_others_work()
        for _ in range(3):
            changed = self._descend(rounds)
            if not (self.guard and self.guard.tighten(self.tree)) and not changed:
                break
            rounds = 2
        if self.guard:
            self.guard.lift(self.tree)

    def refined(self, rounds: int) -> Weighed:
        """Refines the tree, and weighs it with no further parameters on offer."""
        self.refine(rounds)
        return self.weigh([])[0]

    def soften(self, factor: float) -> None:
        """Flattens the gates, and fits the local models to them.

        A smooth function is met best by flat gates and large steps, along a valley that is too bent for descent.
        """
        tree = self.tree
        values, linear = tree.values, tree.enters_linearly
        values[tree.in_gate] *= factor
        self.prior.soften(factor)
        curvature, gradient, _ = self._objective(tree).linearise(values)
        penalty = (self.noise / self.prior.variances)[linear]
        upper = cholesky(curvature[np.ix_(linear, linear)], penalty + 1e-12 * curvature.diagonal()[linear])
        if upper is not None:
            values[linear] += cho_solve((upper, False), gradient[linear] - penalty * values[linear])
        tree.parameters["value"] = values

    def weigh(self, groups: list[Any]) -> tuple[Weighed, Offers]:
        """The evidence for the tree, and what these further parameters would add to it."""
        tree, noise, variances, cost = self.tree, self.noise, self.prior.variances, self.prior.cost()
        wide, values, own = tree.adding(*groups), tree.values, len(tree.parameters)
        objective = self._objective(wide)
        objective.negligible[:own] = NEGLIGIBLE * noise / variances
        curvature, gradient, loss = objective.linearise(wide.values)
        posterior = self._update(curvature[:own, :own], loss, values)
        discounted = self._outliers.rows
        rows = len(self._weights) - len(discounted)
        evidence = (rows * (math.log(noise) - 1) + loss / noise + (values**2 / variances).sum()) / 2
        evidence += (
            posterior.occam + cost + sum(offsets.cost for offsets in tree.offsets) + outliers.COST * len(discounted)
        )

        cross, rest = curvature[own:, :own] @ posterior.root / noise, curvature[own:, own:]
        left = gradient[own:] / noise - cross @ ((gradient[:own] / noise - values / variances) @ posterior.root)
        offers = Offers(groups, (rest + np.tril(rest, -1).T) / noise - cross @ cross.T, left)
        return Weighed(tree.with_values(values), posterior, variances, noise, loss, rows, evidence, discounted), offers

    def _descend(self, rounds: int) -> bool:
        """True if the discounted rows or the offsets have changed so much that it has to be done again."""
        tree, objective = self.tree, self._objective(self.tree)
        problem = self.guard.around(objective, tree) if self.guard else objective
        values, damping = tree.values, _DAMPING
        for index in range(rounds + _FURTHER_ROUNDS):
            objective.negligible = NEGLIGIBLE * self.noise / self.prior.variances
            linearised = problem.linearise(values)
            if index:
                self._update(linearised.curvature, objective.loss(values), values)
            done = minimise(
                problem,
                values,
                steps=1,
                prior=self.noise / self.prior.variances,
                damping=damping,
                tolerance=_TOLERANCE,
                floor=damping_floor(tree, linearised),
                follow=problem.follow,
                reuse=self._quasi_newton_steps(),
                linearised=linearised,
            )
            values, damping = done.parameters, min(done.damping, 1.0)
            safe = self.rows_abound or not self.is_noisy
            settled = index + 1 >= rounds and not (safe and done.loss < _FALLING * linearised.loss)
            if settled or time.monotonic() > self._deadline:
                break
        tree.parameters["value"] = values
        residuals, features = objective.state(values)
        before = self._weights
        if self.has_stalled:
            self.tree = replace(tree, offsets=self._recurring.fitted(tree.offsets, residuals, before, self.noise))
        self._review(residuals, features)
        moved = np.abs(self._weights - before) @ residuals**2
        return bool(moved > 0.2 * (before @ residuals**2)) or len(self.tree.offsets) > len(tree.offsets)

    def _quasi_newton_steps(self) -> int:
        """JᵀJ grows dearer with the parameters than a gradient does. On few rows, more steps would fit the noise."""
        wanted = len(self.tree.parameters) // _PARAMETERS_A_STEP if self.rows_abound else 0
        return min(max(wanted, _LEAST_STEPS), _MOST_STEPS)

    def _review(self, residuals: Array, features: Array) -> None:
        given = self.space.sample.weights
        self._outliers.review(residuals, np.sqrt(given), self._freedom)
        self._weights = given * self._outliers.trust
        self.misfit = Misfit(features, self._sheet.y, residuals, self._weights, self.noise)

    def _objective(self, tree: Tree) -> Objective:
        return Objective(tree, self._sheet, self._weights, self.order, self._threads)

    def _update(self, curvature: Array, loss: float, values: Array) -> Posterior:
        posterior = Posterior.of(curvature, self.prior.variances, self.noise)
        self.prior.update(values, posterior.determined)
        freedom = (
            len(self._weights) - len(self._outliers.rows) - posterior.determined.sum() - self.tree.determined_offsets
        )
        self.noise = max(loss / max(freedom, 1.0), 1e-22)
        self._freedom = max(freedom / len(self._weights), 0.1)
        return posterior


def damping_floor(tree: Tree, linearised: Linearised) -> Array:
    """Gates and warps that the data barely see are held back. The parameters that enter linearly are hardly damped."""
    diagonal, linear = linearised.curvature.diagonal(), tree.enters_linearly
    curved = diagonal[~linear]
    return np.where(linear, -0.999 * diagonal, 0.1 * curved.sum() / max(len(curved), 1))
