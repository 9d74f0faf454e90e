"""A Gaussian prior on a tree's parameters, whose widths follow the evidence (MacKay's updates)."""

from dataclasses import dataclass, replace

import numpy as np

from lmnet.dynamics.training.course import Course
from lmnet.dynamics.training.tree import Tree
from lmnet.estimation.factors import cholesky, inverted
from lmnet.network.arrays import Array

# Before any evidence: a difference moves the output by this share of its spread, and a gate has this steepness.
_EFFECT = 0.3
_STEEPNESS = 3.0
# The change to the linear model is nearly free. Its prior only settles the choice of state coordinates.
_LOOSE = 1e-3
_FIXED = 1e12
STATE_PRECISION = 0.1


@dataclass(frozen=True, eq=False)
class Prior:
    """The precision of a difference is its output's times its regressor's, and a gate weight's is formed likewise."""

    root: Array
    outputs: Array
    regressors: Array
    gates: Array
    schedule: Array
    fixed: int = 0  # So many of the last regressors act alike in all regimes.

    @classmethod
    def initial(cls, tree: Tree, course: Course, curvature: Array) -> Prior:
        """For a tree with one regime, from how strongly each network output acts on the simulation."""
        sensitivities = curvature.diagonal()[: tree.size].reshape(len(tree.linear), -1)
        outputs = np.median(sensitivities, axis=1) / (course.seen.sum(axis=0) @ course.noise.weights**2) / _EFFECT**2
        outputs = np.clip(outputs, 1.0, 1e14)
        return cls(_LOOSE * outputs, outputs, np.ones(len(tree.regress)), np.zeros(0), np.ones(len(tree.schedule)))

    def with_gate(self) -> Prior:
        return replace(self, gates=np.append(self.gates, _STEEPNESS**-2))

    def with_state(self) -> Prior:
        """The new state is treated like a typical one of the others."""
        root, outputs, regressors, schedule = (
            np.append(part, pick(part))
            for part, pick in (
                (self.root, np.min),
                (self.outputs, np.median),
                (self.regressors, np.median),
                (self.schedule, np.median),
            )
        )
        return Prior(root, outputs, regressors, self.gates, schedule)

    def precisions(self, total: int) -> Array:
        """For the tree's parameters, and initial states up to the total."""
        differences = np.repeat(np.outer(self.outputs, self.regressors)[:, None], len(self.gates) + 1, axis=1)
        differences[:, :, len(self.regressors) - self.fixed :] = _FIXED * self.outputs[:, None, None]
        differences[:, 0] = self.root[:, None]
        own = np.concatenate([differences.ravel(), np.outer(self.gates, self.schedule).ravel()])
        return np.concatenate([own, np.full(total - len(own), STATE_PRECISION)])

    def updated(self, tree: Tree, curvature: Array) -> Prior:
        precisions = self.precisions(len(curvature))
        factor = cholesky(curvature, precisions + 1e-12 * curvature.diagonal())
        if factor is None or not len(self.gates):
            return self
        variances = (inverted(factor) ** 2).sum(axis=1)
        determined, gates_determined = tree.unpacked(np.clip(1 - precisions * variances, 0, 1))
        cost, gates_cost = tree.unpacked(precisions[: tree.size] * tree.parameters() ** 2)
        by_output, by_regressor = _rescaling(determined[:, 1:].sum(axis=1), cost[:, 1:].sum(axis=1))
        by_gate, by_schedule = _rescaling(gates_determined, gates_cost)
        return Prior(
            self.root,
            self.outputs * by_output,
            np.clip(self.regressors * by_regressor, 1e-6, 1e6),
            np.clip(self.gates * by_gate, 1e-8, 1e2),
            np.clip(self.schedule * by_schedule, 1e-3, 1e6),
            self.fixed,
        )


def _rescaling(determined: Array, cost: Array) -> tuple[Array, Array]:
    """Factors for the precisions of rows and columns. Half a parameter of inertia keeps small groups from jumping."""
    rows = np.clip((determined.sum(axis=1) + 0.5) / (cost.sum(axis=1) + 0.5), 0.1, 4)
    return rows, np.clip((determined.sum(axis=0) + 0.5) / (rows @ cost + 0.5), 0.1, 4)
