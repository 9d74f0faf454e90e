"""One sigmoid gate on a leaf: its steepness, the loss it leaves, and its direction by Levenberg-Marquardt."""

import math

import numpy as np

from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.network.arrays import Array
from lmnet.structure.leaves import Region
from lmnet.structure.split_kernels import linearise_gate, try_gates

# A gate's argument changes by this much from one child's centre to the other's.
STEEPNESS = 8.0
STEPS = 8
TOLERANCE = 1e-3


class GateSearch:
    """Gates are [offset, direction] on z measured from the leaf's centre. Both children are fitted for each gate."""

    def __init__(self, region: Region, smoothness: float) -> None:
        self.region, self._steepness = region, STEEPNESS / smoothness
        masses = region.masses()
        self._masses = masses / masses.sum()
        self.centre = region.z[1:] @ self._masses
        region.z[1:] -= self.centre[:, None]
        self._tried: Array | None = None

    def through_centre(self, directions: Array) -> Array:
        """A gate for each row of `directions` along which the leaf's rows differ."""
        distances = directions @ self.region.z[1:]
        ahead = np.clip(0.5 + 1e6 * distances, 0, 1)
        shares = ahead @ self._masses
        # The centres' weighted mean is the origin, which gives the gap between them from one side's moment.
        gaps = (ahead * distances) @ self._masses / (shares * (1 - shares) + 1e-12)
        usable = gaps > 1e-5
        gates = np.zeros((usable.sum(), len(self.region.z)))
        gates[:, 1:] = directions[usable] * (self._steepness / gaps[usable])[:, None]
        return gates

    def losses(self, gates: Array) -> Array:
        losses = np.empty(len(gates))
        try_gates(*self.region, gates, losses)
        self._tried = None
        return losses

    def optimised(self, gate: Array) -> Array:
        """The gate moved and turned to the least loss, at the same steepness."""
        self._length = math.sqrt(gate[1:] @ gate[1:])
        self._slopes = np.empty((len(gate) + 1, self.region.z.shape[1]))
        best = minimise(self, gate, steps=STEPS, tolerance=TOLERANCE, damping=1e-2)
        return self._scaled(best.parameters)

    def uncentred(self, gate: Array) -> Array:
        return np.concatenate([[gate[0] - gate[1:] @ self.centre], gate[1:]])

    def loss(self, parameters: Array) -> float:
        self._loss = float(self.losses(self._scaled(parameters)[None])[0])
        self._tried = parameters
        return self._loss

    def linearise(self, parameters: Array) -> Linearised:
        if parameters is not self._tried:
            self.loss(parameters)
        design, z, rows, _, pair = self.region
        sums = np.empty((len(z) + 1, len(z) + 1))
        linearise_gate(design, z, rows, pair, self._slopes, sums)
        return Linearised(sums[:-1, :-1], sums[-1, :-1], self._loss)

    def _scaled(self, parameters: Array) -> Array:
        return parameters
