"""The extrapolation score: above 1, a row lies outside the data that a `Domain` was made from."""

import numpy as np

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import kernel
from lmnet.network.kernels.layout import FEATURE_LIMIT
from lmnet.network.statistics import Domain

_BLOCK = 256
_CHUNK = 16384


def extrapolation(domain: Domain, X: Array) -> Array:
    """(rows,). X is finite, in the user's units, with a category given by its code."""
    scores = np.empty(len(X))
    for first in range(0, len(X), _CHUNK):
        u = scaled(domain, X[first : first + _CHUNK]).T
        score = np.abs(u).max(axis=0)
        if len(domain.slabs):
            score = np.maximum(score, np.abs(domain.slabs[:, :1] + domain.slabs[:, 1:] @ u).max(axis=0))
        for view in domain.views:
            score = np.maximum(score, nearest(view.projection @ u, view.centres, view.radii)[0])
        scores[first : first + _CHUNK] = score
    return scores


def parts(domain: Domain, X: Array) -> tuple[Array, Array]:
    """The scores of the slabs and views, (rows, parts), and their gradients, (rows, parts, inputs)."""
    u = scaled(domain, X)
    across = domain.slabs[:, 0] + u @ domain.slabs[:, 1:].T
    scores, slopes = [np.abs(across)], [np.sign(across)[:, :, None] * domain.slabs[:, 1:]]
    for view in domain.views:
        points = view.projection @ u.T
        score, ball = nearest(points, view.centres, view.radii)
        away = (points.T - view.centres[ball]) / (np.maximum(score, 1e-12) * view.radii[ball] ** 2)[:, None]
        scores.append(score[:, None])
        slopes.append((away @ view.projection)[:, None])
    return np.hstack(scores), np.concatenate(slopes, axis=1) / domain.half


def scaled(domain: Domain, X: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.clip((X - domain.middle) / domain.half, -FEATURE_LIMIT, FEATURE_LIMIT)


def nearest(points: Array, centres: Array, radii: Array) -> tuple[Array, Indices]:
    """For points of shape (axes, rows): the least distance to a centre over its radius, and which centre that is."""
    squares, which = np.empty(points.shape[1]), np.empty(points.shape[1], np.int64)
    weights = 1 / np.square(radii, dtype=float)
    _nearest(
        np.array(points, order="C"), np.array(centres, float, order="C"), weights, squares, which, np.empty(_BLOCK)
    )
    return np.sqrt(squares), which


@kernel
def _nearest(points: Array, centres: Array, weights: Array, squares: Array, which: Indices, total: Array) -> None:
    for first in range(0, len(squares), _BLOCK):
        best, ball = squares[first : first + _BLOCK], which[first : first + _BLOCK]
        n = len(best)
        for r in range(n):
            best[r], ball[r], total[r] = np.inf, 0, 0.0
        for k in range(len(centres)):
            for axis in range(len(points)):
                along, centre = points[axis, first : first + n], centres[k, axis]
                for r in range(n):
                    total[r] += (along[r] - centre) * (along[r] - centre)
            weight = weights[k]
            for r in range(n):
                square, so_far = total[r] * weight, best[r]
                ball[r] = k if square < so_far else ball[r]
                best[r] = square if square < so_far else so_far
                total[r] = 0.0
