"""BFGS from a factored curvature on, in coordinates that the factor whitens, so that it starts from the identity.

`advance` proposes a trial and its caller evaluates it, so that the loop around them may be Python or a kernel.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lmnet.estimation import blas
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, inner, reduction

Slope = Callable[[Array], tuple[Array, float]]
_LOSS, _TOTAL, _STEP, _TRIES = range(4)
_MOST_TRIES = 3


class Search(NamedTuple):
    lower: Array  # The factor, transposed.
    prior: Array
    tolerance: float
    point: Array  # The best so far.
    trial: Array
    whitened: Array  # The gradient at the point, the move to the trial, and two rows to work in.
    pairs: Array  # (steps, 2, parameters). The inverse curvature is I + Σ abᵀ + baᵀ over the pairs (a, b).
    progress: Array

    @classmethod
    def after(
        cls, step: Array, to: Array, before: Array, factor: Array, prior: Array, steps: int, tolerance: float
    ) -> Search:
        """`step` has just been taken, from where the gradient with the prior's part was `before`."""
        whitened, pairs = np.array([before, factor.dot(step), step, step]), np.zeros((steps, 2, len(step)))
        return cls(factor.T, prior, tolerance, to.copy(), to.copy(), whitened, pairs, np.array([0, math.inf, 0, 0]))

    @property
    def loss(self) -> float:
        """At the point, without the prior's part."""
        return float(self.progress[_LOSS])


def follow(slope: Slope, search: Search, start: Array) -> None:
    """`slope` gives Jᵀe and the loss, and may have them at hand for `start`, which is where the search begins."""
    while advance(search, *slope(start)):
        start = search.trial.copy()


@reduction
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@reduction
def _mix(out: Array, x: float, a: Array, y: float, b: Array) -> None:
    for i in range(len(out)):
        out[i] = x * a[i] + y * b[i]


@inner
def _solve(lower: Array, transposed: int, vector: Array) -> None:
    blas.dtrsv((blas.UPPER, transposed, blas.PLAIN, len(vector), lower, len(vector), vector, 1))


@reduction
def _inverse(pairs: Array, count: int, vector: Array, out: Array) -> None:
    _mix(out, 1.0, vector, 0.0, vector)
    for k in range(count):
        _mix(out, 1.0, out, _dot(pairs[k, 1], vector), pairs[k, 0])
        _mix(out, 1.0, out, _dot(pairs[k, 0], vector), pairs[k, 1])


@brief
def advance(search: Any, slope: Array, loss: float) -> bool:
    """Takes Jᵀe and the loss at the trial. True if it has set another trial."""
    gradient, move, reached, mapped = search.whitened[0], search.whitened[1], search.whitened[2], search.whitened[3]
    progress, step, lowered = search.progress, int(search.progress[_STEP]), loss
    for i in range(len(slope)):
        reached[i] = slope[i] - search.prior[i] * search.trial[i]
        lowered += search.prior[i] * search.trial[i] ** 2
    total = progress[_TOTAL]
    if lowered < total or not step:
        _mix(search.point, 1.0, search.trial, 0.0, search.trial)
        progress[_LOSS], progress[_TOTAL], progress[_STEP], progress[_TRIES] = loss, lowered, step + 1, 0
        if step == len(search.pairs) or not total - lowered >= 0.1 * search.tolerance * total:
            return False
        _solve(search.lower, blas.TRANSPOSED, reached)
        if not step:
            _solve(search.lower, blas.TRANSPOSED, gradient)
        _mix(gradient, 1.0, gradient, -1.0, reached)  # For now, its change.
        along = _dot(move, gradient)
        if along > 1e-8 * _dot(move, move):
            _inverse(search.pairs, step, gradient, mapped)
            _mix(search.pairs[step, 0], 1.0, move, 0.0, move)
            _mix(search.pairs[step, 1], (1 + _dot(gradient, mapped) / along) / 2 / along, move, -1 / along, mapped)
        _mix(gradient, 1.0, reached, 0.0, reached)
        _inverse(search.pairs, step + 1, gradient, move)
    else:
        progress[_TRIES] += 1
        if progress[_TRIES] == _MOST_TRIES:
            return False
        promised = 2 * _dot(move, gradient)
        share = promised / (2 * (lowered - total + promised))
        _mix(move, share if promised > 0 and share > 0.1 else 0.1, move, 0.0, move)
    _mix(mapped, 1.0, move, 0.0, move)
    _solve(search.lower, blas.PLAIN, mapped)
    _mix(search.trial, 1.0, search.point, 1.0, mapped)
    return True
