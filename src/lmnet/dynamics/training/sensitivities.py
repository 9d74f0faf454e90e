"""JᵀJ of a free run, from the derivatives of each step by all parameters, carried forwards."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.dynamics.training import kernels
from lmnet.estimation import blas
from lmnet.network.arrays import Array
from lmnet.network.kernels import lanes
from lmnet.network.kernels.compile import inner, kernel


class Derivatives(NamedTuple):
    """How the network's outputs depend on fed-back taps and on parameters, over a block of steps t.

    Coefficients weigh `shares[k, t] · terms[t]`, and gate k acts on output i through `pulls[k, i, t] · z[t]`.
    """

    slopes: Array  # (network outputs, fed-back taps, steps)
    shares: Array
    terms: Array
    pulls: Array
    z: Array


@inner
def _step(ring: Array, row: int, t: int, feedback: Any, derivatives: Any) -> None:
    depth, width, size = ring.shape
    slopes, shares, terms, pulls, z = derivatives
    held, chunks, now = lanes.lanes_in(ring, 0), size // lanes.WIDTH, row & (depth - 1)
    for chunk in range(chunks):
        for i in range(width):
            total = kernels.TINY
            for j in range(len(feedback)):
                source = ((row - feedback[j, 1]) & (depth - 1)) * width + feedback[j, 0]
                total += slopes[i, j, t] * held[source * chunks + chunk]
            held[(now * width + i) * chunks + chunk] = total
    n_terms, n_z = terms.shape[1], z.shape[1]
    for i in range(width):
        own = ring[now, i]
        for k in range(len(shares)):
            share, at = shares[k, t], (i * len(shares) + k) * n_terms
            for c in range(n_terms):
                own[np.uint64(at + c)] += share * terms[t, c]
        for k in range(len(pulls)):
            pull, at = pulls[k, i, t], width * len(shares) * n_terms + k * n_z
            for c in range(n_z):
                own[np.uint64(at + c)] += pull * z[t, c]


@kernel
def add_curvature(
    ring: Array, first: int, stop: int, origin: int, feedback: Any, derivatives: Any, kept: Array, J: Array, sums: Array
) -> None:
    """Advances the sensitivities over these rows, and adds their JᵀJ to the lower triangle of `sums`.

    `ring[row % len(ring), i]` holds the derivatives of network output i: by each output's coefficients, by the gates,
    and by the initial state. The fed-back tap j is output `feedback[j, 0]` at lag `feedback[j, 1]`. The `derivatives`
    begin at row `origin`. Output i counts `kept[row, 0, i]` times in J, less `kept[row, 1, i]` times the step before.
    """
    depth, width, size = ring.shape
    held, out, chunks, filled = lanes.lanes_in(ring, 0), lanes.lanes_in(J, 0), size // lanes.WIDTH, 0
    for row in range(first, stop):
        _step(ring, row, row - origin, feedback, derivatives)
        now, before = (row & (depth - 1)) * width, ((row - 1) & (depth - 1)) * width
        for i in range(kept.shape[2]):
            own, carried = kept[row, 0, i], kept[row, 1, i]
            if own:
                for chunk in range(chunks):
                    last = held[(before + i) * chunks + chunk]
                    out[filled * chunks + chunk] = own * held[(now + i) * chunks + chunk] - carried * last
                filled += 1
        if filled + kept.shape[2] > len(J) or row == stop - 1:
            blas.dsyrk((blas.UPPER, blas.PLAIN, len(sums), filled, 1.0, J, size, 1.0, sums, len(sums)))
            filled = 0
