"""Gaussians' widths from the centres around them: the covariance heuristic of thesis §4.2.3."""

import numpy as np
from scipy.spatial.distance import cdist

from lmnet.network.arrays import Array
from lmnet.structure.learning import Learner

METRICS = ("radial", "axis", "full")
# A neighbour within this angle of a nearer one lies in the same direction, and is ignored.
_SAME_DIRECTION = np.cos(np.radians(50))
# The share of a round shape that is mixed into an ellipsoid, which keeps it from going flat.
ROUNDNESS = 0.2
# Widths over the neighbours' distances. Local learning blurs where regimes overlap, and global learning gains by it.
LOCAL_OVERLAP, GLOBAL_OVERLAP = 0.5, 1.0
_MOST_NEIGHBOURS = 24


def overlap_for(learner: Learner, normalised: bool = True) -> float:
    """A step to a neighbour is shared among the axes, so more of them need wider Gaussians for the same overlap."""
    overlap = LOCAL_OVERLAP if learner.options.together == 1 and normalised else GLOBAL_OVERLAP
    # Constants can only follow a slope by blending, and unnormalised Gaussians must also fill the gaps between them.
    blending = (1.5 if len(learner.search_terms) == 1 else 1.0) * (1.0 if normalised else 1.4)
    return overlap * blending * (max(len(learner.task.schedule), 2) / 2) ** 0.35


def covariance_metrics(centres: Array, metric: str, overlap: float) -> Array:
    """Each centre's row of inverse widths or, for the full metric, its matrix."""
    count, size = centres.shape
    if count == 1 or not size:
        return np.tile(np.eye(size), (count, 1, 1)) if metric == "full" else np.ones((count, size))
    nearest = np.argsort(cdist(centres, centres).round(9), axis=1, kind="stable")[
        :, 1 : 1 + min(2 * size + 4, _MOST_NEIGHBOURS)
    ]
    steps = centres[nearest] - centres[:, None]
    directions = steps / (np.linalg.norm(steps, axis=2, keepdims=True) + 1e-100)
    seen = ~np.tril(directions @ directions.mT > _SAME_DIRECTION, -1).any(axis=2)
    steps *= np.sqrt(seen / seen.sum(axis=1, keepdims=True))[..., None]
    variances = (steps**2).sum(axis=1)
    round_part = variances.mean(axis=1, keepdims=True) + 1e-12
    scale = 1 / overlap
    if metric == "full":
        covariances = (1 - ROUNDNESS) * steps.mT @ steps + ROUNDNESS * round_part[..., None] * np.eye(size)
        return scale * np.linalg.inv(np.linalg.cholesky(covariances))
    roundness = 1.0 if metric == "radial" else ROUNDNESS
    return scale / np.sqrt((1 - roundness) * variances + roundness * round_part)
