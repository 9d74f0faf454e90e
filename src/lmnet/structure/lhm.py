"""The learning hierarchy of models (thesis chapter 5): a tree whose gates pass through each leaf's centre."""

import math
from dataclasses import dataclass

import numpy as np

from lmnet.network import Growth
from lmnet.network.arrays import Array
from lmnet.structure import split_kernels as at
from lmnet.structure.centre_kernels import LEAST_GAP, Rule
from lmnet.structure.forms import Prior
from lmnet.structure.gates import GateSearch
from lmnet.structure.learning import Learner, Recipe
from lmnet.structure.leaves import Leaves, Region, grow_leaves
from lmnet.structure.task import Task
from lmnet.structure.tree import Tree

PATIENCE = 6
STEEPNESS = 5.0
# β of eq. 5.11.
PENALTY = 0.9
# Directions tried at each temperature.
TRIALS = 4
# A gain that needs a further split counts for less, or else look-ahead would always put the useful split off.
_LATER = 0.7


@dataclass(frozen=True)
class LHMOptions:
    oblique: bool
    look_ahead: int
    annealing_steps: int
    breadth: float
    min_rows: float | None
    min_distance: float
    tolerance: float


def grow_lhm(task: Task, recipe: Recipe, options: LHMOptions) -> Growth:
    tree = Hierarchy(task, recipe.start(task), recipe, options)
    return grow_leaves(tree, Learner(task, recipe, tree.own), patience=PATIENCE)


class Hierarchy(Tree):
    def __init__(self, task: Task, prior: Prior, recipe: Recipe, options: LHMOptions) -> None:
        super().__init__(task, prior, recipe.smoothness)
        self._options, self._random = options, np.random.default_rng(recipe.learning.seed)
        self._powers: Array | None = None  # Of the scheduling variables, times the rows' weights.

    def needs(self, leaves: Leaves) -> Array:
        """The cost-complexity measure of eq. 5.13, times the leaf's rows, or tiny leaves would take every split."""
        if self._powers is None:
            self._powers = (np.vstack([leaves.z, (leaves.z**2).sum(axis=0)]) * leaves.weights).T
        moments = leaves.bases @ self._powers
        masses = moments[:, 0] + 1e-100
        self._errors = leaves.local_errors() / masses
        means, squares = moments[:, :-1] / masses[:, None], moments[:, -1] / masses
        # A leaf's radius, as a share of the inputs' range.
        radii = np.sqrt(np.maximum(squares - (means**2).sum(axis=1), 1e-12)) / 2
        spare = np.maximum(1 - PENALTY * (len(leaves.design) - 1) / masses, 1 - PENALTY)
        return self._errors * masses * (1 + self._options.breadth * radii) / spare

    def find_gate(self, leaf: int, search: GateSearch) -> Array | None:
        options, region = self._options, search.region
        if self._errors[leaf] < options.tolerance**2:
            return None
        directions = self.directions(leaf, region) if options.oblique else self.axes[region.promising_axes()]
        found = self._best(search, directions, options.look_ahead)
        if found is None:
            return None
        if options.oblique and len(self.schedule) > 1:
            self.shape_parameters += len(self.schedule) - 1
            return self._annealed(search, found[0])
        return found[0]

    def _best(self, search: GateSearch, directions: Array, depth: int) -> tuple[Array, float] | None:
        """The gate with the least loss, after `depth` further rounds of axis-orthogonal splits."""
        gates = search.through_centre(directions, self._rule(search))
        losses = np.array([self._ahead(search, gate, depth) for gate in gates]) if depth else search.losses(gates)
        best = search.region.best(losses)
        return None if best is None else (gates[best], losses[best])

    def _ahead(self, search: GateSearch, gate: Array, depth: int) -> float:
        loss = total = search.loss(gate)
        if loss < math.inf:
            for child in [_child(search.region, side) for side in range(2)]:
                found = self._best(GateSearch(child), self.axes[child.promising_axes()], depth - 1)
                total += 0.0 if found is None else _LATER * min(found[1] - loss, 0.0)
        return total

    def _annealed(self, search: GateSearch, gate: Array) -> Array:
        """Turns the gate at random by ever smaller angles, and keeps each turn that helps (eq. 5.17 to 5.19)."""
        steps, size = self._options.annealing_steps, len(self.schedule)
        spreads = np.sqrt(np.exp(-4 * np.arange(1, steps + 1) / steps) / size)
        turns = spreads[:, None, None] * self._random.standard_normal((steps, TRIALS, size))
        return search.annealed(gate, turns, self._rule(search))

    def _rule(self, search: GateSearch) -> Rule:
        least_gap, least_rows = max(2.0 * self._options.min_distance, LEAST_GAP), self._options.min_rows or 0.0
        return Rule(STEEPNESS / self.smoothness, least_gap, (least_rows - 1e-6) / search.mass)


def _child(region: Region, side: int) -> Region:
    """One child of the split that was tried last, with its sibling among the other leaves."""
    rows, sibling = region.rows.copy(), region.rows[at.CHILDREN + 1 - side]
    rows[at.BASIS] = rows[at.CHILDREN + side]
    rows[at.OTHERS] += sibling
    rows[at.OTHERS_OUTPUT] += sibling * rows[at.FITTED + 1 - side]
    return region._replace(rows=rows)
