"""The one Levenberg-Marquardt driver, for gates, whole trees and simulation error."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.blas import dtrsv
from scipy.linalg.lapack import dpotrs

from lmnet.estimation.factors import cholesky
from lmnet.network.arrays import Array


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


Slope = Callable[[Array], tuple[Array, float]]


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
    slope: Slope | None = None,
    reuse: int = 0,
    linearised: Linearised | None = None,
) -> Descent:
    """Lowers `loss + Σ prior · parameters²` until a step gains less than `tolerance` of it.

    Each parameter is damped in proportion to its curvature plus `floor`, which holds back those that the data barely
    see. `deadline` is a time on `time.monotonic`.

    Where JᵀJ is dear, `slope` gives Jᵀe and the loss alone, and each factorisation then serves `reuse` further steps.
    `linearised` is the problem at the start, if the caller has it already.
    """
    prior = np.zeros(len(start)) if prior is None else prior
    state = Descent(start, math.nan, damping)
    for _ in range(steps):
        state.linearised, linearised = linearised or problem.linearise(state.parameters), None
        curvature, gradient, state.loss = state.linearised
        before = state.loss + float(prior @ state.parameters**2)
        gradient = gradient - prior * state.parameters
        scale = curvature.diagonal() + (1e-6 * curvature.diagonal().mean() + 1e-300 if floor is None else floor)
        gain, growth = 0.0, 3.0
        while state.damping < 1e8:
            factor = cholesky(curvature, prior + state.damping * scale)
            if factor is not None:
                step = dpotrs(factor, gradient)[0]
                promised = step @ (gradient + state.damping * scale * step)
                if not promised > 1e-15 * before:
                    break
                trial = state.parameters + step
                loss = problem.loss(trial)
                gain = before - (loss + float(prior @ trial**2))
                if gain > 0:
                    # Nielsen's rule: damp less the better the quadratic model foretold the gain.
                    state.damping = max(state.damping * max(0.2, 1 - (2 * min(gain / promised, 1) - 1) ** 3), 1e-15)
                    state.parameters, state.loss = trial, loss
                    if slope is not None and reuse:
                        _quasi_newton(state, slope, prior, factor, step, gradient, reuse, tolerance)
                        gain = before - (state.loss + float(prior @ state.parameters**2))
                    break
            state.damping *= growth
            growth *= 2
        state.converged = not gain > tolerance * before
        if state.converged or time.monotonic() > deadline:
            break
    return state


def _quasi_newton(
    state: Descent, slope: Slope, prior: Array, factor: Array, step: Array, before: Array, steps: int, tolerance: float
) -> None:
    """BFGS from the factored curvature on. `step` has just been taken, from where the gradient was `before`.

    It works in coordinates that the factor whitens, where the curvature starts as the identity.
    """

    def evaluate(parameters: Array) -> tuple[Array, float, float]:
        gradient, loss = slope(parameters)
        pull = prior * parameters
        return dtrsv(factor, gradient - pull, trans=1), loss, loss + float(pull @ parameters)

    gradient, _, total = evaluate(state.parameters)
    move, previous = factor @ step, dtrsv(factor, before, trans=1)
    # The inverse curvature is I + moves.T @ others + others.T @ moves.
    moves, others = np.zeros((2, steps, len(step)))

    def inverse(vector: Array) -> Array:
        return vector + (others @ vector) @ moves + (moves @ vector) @ others

    for index in range(steps):
        change = previous - gradient
        along = move @ change
        if along > 1e-8 * (move @ move):
            mapped = inverse(change)
            moves[index], others[index] = move, ((1 + change @ mapped / along) / 2 * move - mapped) / along
        move = inverse(gradient)
        for _ in range(3):
            trial = state.parameters + dtrsv(factor, move)
            reached, loss, lowered = evaluate(trial)
            if lowered < total:
                break
            promised = 2 * float(move @ gradient)
            move = move * (max(0.1, promised / (2 * (lowered - total + promised))) if promised > 0 else 0.1)
        else:
            return
        state.parameters, state.loss, previous, gradient = trial, loss, gradient, reached
        if total - lowered < 0.1 * tolerance * total:
            return
        total = lowered
