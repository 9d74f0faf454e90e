"""Gaussian priors whose variances the data set, by MacKay's evidence in a model linearised about its fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmnet.estimation.factors import cholesky, factorise, invert, inverted
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import brief, unfused

# What a parameter that the data determine must take off the squared error, in noise variances. AIC asks for two.
_PRICE = 3.0
_SLACK = 0.1  # So that a group which its prior already holds near zero goes too.
_VARIANCES = np.logspace(-1, 5, 13)


@dataclass(frozen=True, eq=False)
class Posterior:
    root: Array  # Upper triangular. The covariance is root @ root.T.
    determined: Array  # For each parameter, how far the data and not the prior fix it, from 0 to 1.
    occam: float  # The log of the volume that the data take from the prior.

    @classmethod
    def of(cls, curvature: Array, variances: Array, noise: float) -> Posterior:
        lower, determined, failed = np.empty(curvature.shape), np.empty(len(variances)), np.empty(1, np.int32)
        occam = _posterior(np.ascontiguousarray(curvature), variances, noise, lower, determined, failed)
        if failed[0]:
            raise FloatingPointError("The curvature is not finite.")
        return cls(lower.T, determined, occam)


@unfused
def _posterior(
    curvature: Array, variances: Array, noise: float, lower: Array, determined: Array, failed: Array
) -> float:
    """`lower` takes the transposed root. Returns `occam`."""
    size, jitter, occam = len(variances), 1e-14, 0.0
    failed[0] = 1
    # Without noise the data outweigh the prior by more than the digits that a factorisation has.
    while failed[0] and jitter <= 1:
        for p in range(size):
            determined[p] = noise / variances[p] + jitter * curvature[p, p]
        factorise(curvature, determined, lower, failed)
        jitter *= 100
    if failed[0]:
        return occam
    for p in range(size):
        occam += np.log(lower[p, p]) - np.log(noise / variances[p]) / 2
        determined[p] = 0.0
    invert(lower, failed)
    deviation = np.sqrt(noise)
    for i in range(size):
        for p in range(i + 1):
            lower[i, p] *= deviation
            determined[p] += lower[i, p] * lower[i, p]
    for p in range(size):
        determined[p] = max(1 - determined[p] / variances[p], 0.0)
    return occam


def gain_of_group(curvature: Array, gradient: Array) -> tuple[float, float]:
    """The log evidence that new parameters add at their best shared variance, and that variance.

    Both arguments are over the noise variance, and what the other parameters can take up is taken out of them.
    """
    sizes, directions = np.linalg.eigh(curvature) if len(gradient) > 1 else (curvature[0], np.ones((1, 1)))
    return gain_of_directions(sizes, (gradient @ directions) ** 2)


def gain_of_directions(sizes: Array, squares: Array) -> tuple[float, float]:
    """The same for a diagonal curvature, from its entries and the squares of the gradient."""
    if not (largest := sizes.max()) > 0:
        return 0.0, 0.0
    sizes = np.maximum(sizes, 1e-6 * largest)
    total = sizes.sum()
    return _best_variance(sizes, squares, squares.sum() / total + 1, total / len(sizes))


@brief
def _best_variance(sizes: Array, squares: Array, guess: float, unit: float) -> tuple[float, float]:
    best = -np.inf, 0.0
    for index in range(len(_VARIANCES) + 1):
        gain, variance = 0.0, (_VARIANCES[index] if index < len(_VARIANCES) else guess) / unit
        for i in range(len(sizes)):
            gain += (squares[i] * variance / (1 + variance * sizes[i]) - np.log1p(variance * sizes[i])) / 2
        if gain > best[0]:
            best = gain, variance
    return best


def without_idle_groups(
    posterior: Posterior, values: Array, variances: Array, groups: Sequence[Indices]
) -> tuple[NDArray[np.bool_], Array]:
    """Sets those groups of parameters to zero that explain too little. Returns which stay, and their best values.

    Each group is judged in the posterior given those before it, so no refit is needed.
    """
    spread, kept = np.sqrt(variances), np.ones(len(values), bool)
    root, mean = posterior.root / spread[:, None], values / spread

    def saving(group: Indices) -> float:
        own = root[group]
        if not len(group) or (factor := cholesky(own @ own.T, np.full(len(group), 1e-14))) is None:
            return -np.inf
        distance = mean[group] @ inverted(factor)
        return float(_PRICE * (len(group) - (own**2).sum()) - distance @ distance + _SLACK)

    savings = np.array([saving(group) for group in groups])
    for index in np.argsort(-savings, kind="stable")[: np.count_nonzero(savings > 0)]:
        if saving(group := groups[index][kept[groups[index]]]) > 0:
            basis, upper = np.linalg.qr(root[group].T)
            along = root @ basis
            mean = mean - along @ np.linalg.lstsq(upper.T, mean[group], rcond=None)[0]
            root, kept[group] = root - along @ basis.T, False
    return kept, mean * spread
