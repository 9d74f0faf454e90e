"""The one Levenberg-Marquardt driver, for gates, whole trees and simulation error."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from lmnet.estimation import blas
from lmnet.estimation.factors import factorise
from lmnet.estimation.quasi_newton import Search
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, unfused

# Rows of scratch. The pull is the gradient with the prior's part.
_PULL, _STEP, _SPARE = range(3)


class Linearised(NamedTuple):
    """With residuals e = y − ŷ and J = ∂ŷ/∂parameters: JᵀJ, Jᵀe and the loss eᵀe. Only JᵀJ's lower triangle is read."""

    curvature: Array
    gradient: Array
    loss: float


class Problem(Protocol):
    def linearise(self, parameters: Array) -> Linearised: ...

    def loss(self, parameters: Array) -> float:
        """May be infinite or NaN, which rejects the step."""
        ...


@dataclass
class Descent:
    parameters: Array
    loss: float  # Without the prior's part.
    damping: float
    converged: bool = False
    linearised: Linearised | None = None  # From before the last step.


def minimise(
    problem: Problem,
    start: Array,
    *,
    steps: int,
    prior: Array | None = None,
    damping: float = 1e-3,
    tolerance: float = 1e-6,
    floor: Array | float | None = None,
    deadline: float = math.inf,
    follow: Callable[[Search, Array], None] | None = None,
    reuse: int = 0,
    linearised: Linearised | None = None,
) -> Descent:
    """Lowers `loss + Σ prior · parameters²` until a step gains less than `tolerance` of it.

    Each parameter is damped in proportion to its curvature plus `floor`, which holds back those that the data barely
    see. `deadline` is a time on `time.monotonic`.

    Where JᵀJ is dear, each factorisation serves `reuse` further steps, which `follow` takes as in `quasi_newton`.
    `linearised` is the problem at the start, if the caller has it already.
    """
    start = np.ascontiguousarray(start)
    prior = np.zeros(len(start)) if prior is None else np.ascontiguousarray(prior)
    state, size = Descent(start, math.nan, damping), len(start)
    lower, work, failed = np.empty((size, size)), np.empty((3, size)), np.empty(1, np.int32)
    for _ in range(steps):
        state.linearised, linearised = linearised or problem.linearise(state.parameters), None
        curvature, gradient, state.loss = state.linearised
        before = state.loss + _penalty(prior, state.parameters, work)
        curvature, gradient = np.ascontiguousarray(curvature), np.ascontiguousarray(gradient)
        diagonal = curvature.diagonal()
        scale = diagonal + (1e-6 * (diagonal.sum() / len(diagonal)) + 1e-300 if floor is None else floor)
        gain, growth = 0.0, 3.0
        while state.damping < 1e8:
            trial = state.parameters.copy()
            promised, penalty = _step(curvature, gradient, prior, scale, state.damping, trial, lower, work, failed)
            if not failed[0]:
                if not promised > 1e-15 * before:
                    break
                loss = problem.loss(trial)
                gain = before - (loss + penalty)
                if gain > 0:
                    # Nielsen's rule: damp less the better the quadratic model foretold the gain.
                    state.damping = max(state.damping * max(0.2, 1 - (2 * min(gain / promised, 1) - 1) ** 3), 1e-15)
                    state.parameters, state.loss = trial, loss
                    if follow is not None and reuse:
                        search = Search.after(work[_STEP], trial, work[_PULL], lower.T, prior, reuse, tolerance)
                        follow(search, trial)
                        state.parameters, state.loss = search.point, search.loss
                        gain = before - (state.loss + _penalty(prior, state.parameters, work))
                    break
            state.damping *= growth
            growth *= 2
        state.converged = not gain > tolerance * before
        if state.converged or time.monotonic() > deadline:
            break
    return state


@unfused
def _step(
    curvature: Array,
    gradient: Array,
    prior: Array,
    scale: Array,
    damping: float,
    point: Array,
    lower: Array,
    work: Array,
    failed: Array,
) -> tuple[float, float]:
    """Moves the point by one damped step. Returns the gain that this promises, and the prior's part of the loss."""
    size, pull, step, spare = len(point), work[_PULL], work[_STEP], work[_SPARE]
    for p in range(size):
        step[p] = pull[p] = gradient[p] - prior[p] * point[p]
        spare[p] = prior[p] + damping * scale[p]
    factorise(curvature, spare, lower, failed)
    if failed[0]:
        return 0.0, 0.0
    blas.dpotrs((blas.UPPER, size, 1, lower, size, step, size, failed))
    for p in range(size):
        spare[p] = pull[p] + damping * scale[p] * step[p]
        point[p] += step[p]
    return blas.ddot((size, step, 1, spare, 1)), _penalty(prior, point, work)


@brief
def _penalty(prior: Array, point: Array, work: Array) -> float:
    squares = work[_SPARE]
    for p in range(len(point)):
        squares[p] = point[p] * point[p]
    return blas.ddot((len(point), prior, 1, squares, 1))
