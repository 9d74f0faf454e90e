"""How the size of a model's errors varies over the inputs.

The logarithm of the size is a sum of parts: a broken line of each input and of the prediction, and a value for each
regime. Each part has a prior whose width the evidence sets, so even noise gives an even size.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from lmnet.network.arrays import Array, Indices
from lmnet.network.statistics import Noise

_KNOTS = 7
# An error counts for no more than this many times the size expected there.
_CAP = 5.0
# The heights of a broken line: a straight line, and a random walk of its slope.
_STRAIGHT = np.linspace(-1, 1, _KNOTS)[:, None]
_BENDS = np.maximum(_STRAIGHT - _STRAIGHT[1:-1].T, 0)
_LINES = np.linalg.qr(np.hstack([np.ones_like(_STRAIGHT), _STRAIGHT]))[0]
_SHAPES = np.hstack([_STRAIGHT, 2 * (_BENDS - _LINES @ (_LINES.T @ _BENDS))])


def noise_at(noise: Noise, X: Array, predictions: Array, validity: Array) -> Array:
    logarithm = validity @ noise.by_regime[1:] + noise.by_regime[0]
    for column, knots, heights in zip(noise.columns, noise.knots, noise.heights, strict=True):
        logarithm += np.interp(predictions if column < 0 else X[:, column], knots, heights)
    return np.exp(logarithm)


def fit_noise(
    X: Array, predictions: Array, validity: Array, errors: Array, weights: Array, columns: list[int]
) -> tuple[Noise, Array]:
    """The noise, and at each row the size that it would have given without that row. `weights` average one."""
    values = {column: predictions if column < 0 else X[:, column] for column in [-1, *columns]}
    knots = {column: _knots(along) for column, along in values.items() if along.min() < along.max()}
    parts = [np.column_stack([np.interp(values[j], at, shape) for shape in _SHAPES.T]) for j, at in knots.items()]
    design = np.hstack([np.ones((len(X), 1)), *parts, validity])
    lines = np.repeat(2 * np.arange(len(knots)), _SHAPES.shape[1]) + np.tile(np.arange(_KNOTS - 1) > 0, len(knots))
    groups = np.concatenate([[0], 1 + lines, np.full(validity.shape[1], 1 + 2 * len(knots))])
    coefficients, held_out = _fit_sizes(design, groups, np.abs(errors), weights)
    heights = coefficients[1 : 1 + len(lines)].reshape(len(knots), _SHAPES.shape[1]) @ _SHAPES.T
    by_regime = np.concatenate([coefficients[:1], coefficients[1 + len(lines) :]])
    return Noise(tuple(knots), np.reshape(list(knots.values()), (-1, _KNOTS)), heights, by_regime), np.exp(held_out)


def _knots(values: Array) -> Array:
    """Mostly quantiles, with enough of an even spacing to keep them apart."""
    shares = np.linspace(0, 1, _KNOTS)
    return 0.75 * np.quantile(values, shares) + 0.25 * (values.min() * (1 - shares) + values.max() * shares)


def _fit_sizes(design: Array, groups: Indices, sizes: Array, weights: Array) -> tuple[Array, Array]:
    """A gamma regression by Fisher scoring, whose normal matrix never changes, with MacKay's updates of the priors."""
    sizes = np.maximum(sizes, 1e-13)
    gram = (design.T * weights) @ design
    coefficients, precisions = np.zeros(design.shape[1]), np.full(groups.max() + 1, 10.0)
    coefficients[0], precisions[0] = np.log(np.quantile(sizes, 0.6)), 1e-9
    for _ in range(20):
        misses = np.minimum(sizes * np.exp(-design @ coefficients), _CAP) - 1
        dispersion = max(float(np.mean(weights * misses**2)), 0.57)  # The floor is that of normal errors.
        inverse = cho_solve(cho_factor(gram / dispersion + np.diag(precisions[groups])), np.eye(len(gram)))
        step = inverse @ (design.T @ (weights * misses) / dispersion - precisions[groups] * coefficients)
        coefficients += step / max(1.0, np.abs(design @ step).max())
        determined = np.bincount(groups, 1 - precisions[groups] * np.diag(inverse))
        precisions[1:] = np.clip(determined / (np.bincount(groups, coefficients**2) + 1e-12), 0.3, 1e6)[1:]
    fitted = design @ coefficients
    pull = np.minimum(weights * np.einsum("ij,ij->i", design @ inverse, design) / dispersion, 0.5)
    return coefficients, fitted - (np.minimum(sizes * np.exp(-fitted), _CAP) - 1) * pull / (1 - pull)
