"""A second start for a tree that stopped early. No single split gains on many waves, but neighbours' errors agree."""

import numpy as np

from lmnet.network.arrays import Array
from lmnet.structure.refined.adopt import adopted
from lmnet.structure.refined.fit import Weighed
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import Tree

_ROWS, _CENTRES, _NEIGHBOURS = 2000, 400, 12
# A share of the target's spread. Smaller errors are smooth in any fit to data without noise.
_LARGE_ERROR = 0.1
# How well an error must foretell its nearest neighbour's: as a correlation, and in standard errors.
_AGREEMENT, _SURE = 0.4, 5.0
_SLABS = 8


def slabs_across_misfit(weighed: Weighed, space: Space, most: int) -> Tree | None:
    """A tree of parallel gates across the direction in which the errors change most. None if they look like noise."""
    sample, tree = space.sample, weighed.tree
    if weighed.loss < _LARGE_ERROR**2 * weighed.rows or tree.n_leaves >= 0.8 * most or not len(space.schedule):
        return None
    sheet = Sheet(sample, space)
    # The sample's order is that of a hash, so its first rows are a random choice.
    rows = np.delete(np.arange(len(sample.y)), weighed.discounted)[:_ROWS]
    z, errors = sheet.features[space.schedule], Objective(tree, sheet, sample.weights).state(tree.values)[0]
    direction = _steepest(z[:, rows].T, errors[rows]) if len(rows) > 4 * _NEIGHBOURS else None
    if direction is None:
        return None
    along, count = direction @ z, min(_SLABS, most)
    edges = np.quantile(along, np.linspace(0.01, 0.99, count + 1))
    if not np.all(np.diff(edges) > 1e-3):
        return None
    steepness = 8 / (edges[2:] - edges[:-2])
    return adopted(space, np.arange(count - 1), steepness[:, None] * (along - edges[1:-1, None]))


def _steepest(points: Array, errors: Array) -> Array | None:
    """The main axis of the slopes of planes through each row's neighbours."""
    centres = np.arange(min(len(points), _CENTRES))
    distances = (points**2).sum(axis=1) / 2 - points[centres] @ points.T
    distances[centres, centres] = np.inf
    own, nearest = errors[centres], errors[distances.argmin(axis=1)]
    agreement = np.mean(np.sign(own) * np.sign(nearest))
    if np.sin(np.pi / 2 * agreement) < _AGREEMENT or agreement * np.sqrt(len(centres)) < _SURE:
        return None
    near = np.argpartition(distances, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    steps, rises = points[near] - points[centres, None], errors[near] - own[:, None]
    squares = steps.swapaxes(1, 2) @ steps
    ridge = (0.1 * squares.diagonal(axis1=1, axis2=2).mean(axis=1) + 1e-9)[:, None, None] * np.eye(points.shape[1])
    slopes = np.linalg.solve(squares + ridge, steps.swapaxes(1, 2) @ rises[:, :, None])[:, :, 0]
    return np.linalg.eigh(slopes.T @ slopes)[1][:, -1]
