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


def parts(domain: Domain, X: Array, slopes: bool) -> tuple[Array, Array]:
    """The scores of the ranges together, each slab and each view, (rows, parts), and if asked for their gradients."""
    u, first = scaled(domain, X), 1 + len(domain.slabs)
    scores = np.empty((len(X), first + len(domain.views)))
    gradients = np.zeros((*scores.shape, X.shape[1] if slopes else 0))
    across = domain.slabs[:, 0] + u @ domain.slabs[:, 1:].T
    scores[:, 0], scores[:, 1:first] = np.abs(u).max(axis=1), np.abs(across)
    for part, view in enumerate(domain.views, first):
        points = view.projection @ u.T
        scores[:, part], ball = nearest(points, view.centres, view.radii)
        if slopes:
            sizes = np.maximum(scores[:, part], 1e-12) * view.radii[ball] ** 2
            gradients[:, part] = (points.T - view.centres[ball]) @ view.projection / sizes[:, None]
    if slopes:
        gradients[:, 0] = np.sign(u) * (np.abs(u) == scores[:, :1])
        gradients[:, 1:first] = np.sign(across)[:, :, None] * domain.slabs[:, 1:]
        gradients /= domain.half
    return scores, gradients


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
