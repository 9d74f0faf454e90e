"""One sigmoid gate on a leaf: its steepness, the loss it leaves, and its direction by Levenberg-Marquardt."""

import numpy as np

from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.network.arrays import Array
from lmnet.structure.centre_kernels import Rule, anneal, gap, steepen
from lmnet.structure.leaves import Region
from lmnet.structure.split_kernels import linearise_gate, try_gates

# A gate's argument changes by this much from one child's centre to the other's, at first and at most.
STEEPNESS, STEEPEST = 6.0, 40.0
STEPS, TOLERANCE = 8, 1e-3


class GateSearch:
    """Gates are [offset, direction] on z measured from the leaf's centre. Both children are fitted for each gate."""

    def __init__(self, region: Region) -> None:
        masses = region.masses()
        self.mass = float(masses.sum())
        self._masses = masses / self.mass
        self.centre = region.z @ self._masses
        self.centre[0] = 0.0
        self.region = region._replace(z=region.z - self.centre[:, None])
        lines, terms = len(region.z), len(region.design) - 1
        self._scratch = np.empty((lines + 1, len(masses))), np.empty(region.z.shape), np.empty((lines, terms))
        self._tried: Array | None = None

    def through_centre(self, directions: Array, rule: Rule) -> Array:
        """A gate for each unit row of `directions` that the rule allows."""
        gates = np.zeros((len(directions), len(self.centre)))
        gates[:, 1:] = directions
        return gates[: steepen(self.region.z, self._masses, rule, gates, np.empty(len(self._masses)))]

    def annealed(self, gate: Array, turns: Array, rule: Rule) -> Array:
        """`turns` is (steps, trials, directions). Each step keeps the trial that helps most, if any does."""
        steps, trials, _ = turns.shape
        padded, gate = np.zeros((steps, 1 + trials, len(gate))), gate.copy()
        padded[:, 1:, 1:], self._tried = turns, None
        anneal(*self.region, self._masses, rule, padded, self.region.slack, np.empty(1 + trials), gate)
        return gate

    def losses(self, gates: Array) -> Array:
        losses = np.empty(len(gates))
        try_gates(*self.region, gates, losses)
        self._tried = None
        return losses

    def optimised(self, gate: Array) -> Array:
        """The gate moved, turned and sharpened to the least loss."""
        gate = minimise(self, gate, steps=STEPS, tolerance=TOLERANCE, damping=1e-2).parameters
        steepness = gap(self.region.z, self._masses, np.append(0.0, gate[1:]), np.empty(len(self._masses)))
        return gate * (STEEPEST / max(STEEPEST, steepness))

    def uncentred(self, gate: Array) -> Array:
        return np.concatenate([[gate[0] - gate @ self.centre], gate[1:]])

    def loss(self, parameters: Array) -> float:
        self._loss = float(self.losses(parameters[None])[0])
        self._tried = parameters
        return self._loss

    def linearise(self, parameters: Array) -> Linearised:
        if parameters is not self._tried:
            self.loss(parameters)
        design, z, rows, _, pair = self.region
        sums = np.empty((len(z) + 1, len(z) + 1))
        linearise_gate(design, z, rows, pair, *self._scratch, sums)
        return Linearised(sums[:-1, :-1], sums[-1, :-1], self._loss)
