"""The one Levenberg-Marquardt driver, for gates, whole trees and simulation error."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.linalg.lapack import dpotrs

from lmnet.estimation.factors import cholesky
from lmnet.estimation.quasi_newton import Search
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
    prior = np.zeros(len(start)) if prior is None else prior
    state = Descent(start, math.nan, damping)
    for _ in range(steps):
        state.linearised, linearised = linearised or problem.linearise(state.parameters), None
        curvature, gradient, state.loss = state.linearised
        before = state.loss + float(prior @ state.parameters**2)
        gradient = gradient - prior * state.parameters
        diagonal = curvature.diagonal()
        scale = diagonal + (1e-6 * (diagonal.sum() / len(diagonal)) + 1e-300 if floor is None else floor)
        gain, growth = 0.0, 3.0
        while state.damping < 1e8:
            held = state.damping * scale
            factor = cholesky(curvature, prior + held)
            if factor is not None:
                step = dpotrs(factor, gradient)[0]
                promised = step @ (gradient + held * step)
                if not promised > 1e-15 * before:
                    break
                trial = state.parameters + step
                loss = problem.loss(trial)
                gain = before - (loss + float(prior @ trial**2))
                if gain > 0:
                    # Nielsen's rule: damp less the better the quadratic model foretold the gain.
                    state.damping = max(state.damping * max(0.2, 1 - (2 * min(gain / promised, 1) - 1) ** 3), 1e-15)
                    state.parameters, state.loss = trial, loss
                    if follow is not None and reuse:
                        follow(search := Search.after(step, trial, gradient, factor, prior, reuse, tolerance), trial)
                        state.parameters, state.loss = search.point, search.loss
                        gain = before - (state.loss + float(prior @ state.parameters**2))
                    break
            state.damping *= growth
            growth *= 2
        state.converged = not gain > tolerance * before
        if state.converged or time.monotonic() > deadline:
            break
    return state
