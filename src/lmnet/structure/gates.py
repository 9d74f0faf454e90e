"""One sigmoid gate on a leaf: its steepness, the loss it leaves, and its direction by Levenberg-Marquardt."""

import numpy as np

from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.network.arrays import Array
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

    def gaps(self, directions: Array) -> Array:
        """Along each direction, the distance between the centres of the rows either side of the leaf's centre."""
        distances = directions @ self.region.z[1:]
        ahead = np.minimum(np.maximum(0.5 + 1e6 * distances, 0.0), 1.0)
        shares = ahead @ self._masses
        # The two centres' weighted mean is the origin, so one side's moment gives both.
        return (ahead * distances) @ self._masses / (shares * (1 - shares) + 1e-12)

    def through_centre(self, directions: Array, steepness: float = STEEPNESS, least_gap: float = 1e-5) -> Array:
        """A gate for each unit row of `directions` along which the leaf's rows differ."""
        gaps = self.gaps(directions)
        usable = gaps > least_gap
        gates = np.zeros((np.count_nonzero(usable), len(self.centre)))
        gates[:, 1:] = directions[usable] * (steepness / gaps[usable])[:, None]
        return gates

    def smaller_masses(self, gates: Array) -> Array:
        """The summed validity of each gate's smaller child."""
        return self.mass * (1 - np.abs(np.tanh(gates @ self.region.z / 2) @ self._masses)) / 2

    def losses(self, gates: Array) -> Array:
        losses = np.empty(len(gates))
        try_gates(*self.region, gates, losses)
        self._tried = None
        return losses

    def optimised(self, gate: Array) -> Array:
        """The gate moved, turned and sharpened to the least loss."""
        gate = minimise(self, gate, steps=STEPS, tolerance=TOLERANCE, damping=1e-2).parameters
        return gate * (STEEPEST / max(STEEPEST, self.gaps(gate[None, 1:])[0]))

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
