"""Where a simulation is at each step, and whether the training records have been there."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnet.analysis.covering import domain_of
from lmnet.analysis.domain import nearest, scaled
from lmnet.dynamics import DynamicModel
from lmnet.dynamics.simulation import ranges
from lmnet.network.arrays import Array
from lmnet.network.statistics import Domain

_STRETCHES = 8
_SCORED_ROWS = 4000
_MISSED = 0.02


def situations(model: DynamicModel, u: Array, y: Array) -> Array:
    """For each step: the inputs that reach the outputs now, the outputs, and their changes since the step before."""
    rows = np.maximum(np.arange(len(u))[:, None] - model.dead_times, 0)
    return np.hstack([np.take_along_axis(u, rows, axis=0), y, np.diff(y, axis=0, prepend=y[:1])])


def visited_taps(model: DynamicModel) -> Array:
    """Network inputs like those in training: the visited states, with each input as it was a step before."""
    middle, half = ranges(model.inputs)
    u = middle + half * np.random.default_rng(0).uniform(-1, 1, (len(model.visited), len(half)))
    # An input that the state does not hold is drawn over its range.
    latest = np.flatnonzero((model.slots[:, 0] < len(half)) & (model.slots[:, 1] == 1))
    u[:, model.slots[latest, 0]] = model.visited[:, latest]
    return np.hstack([model.visited, u])[:, model.reads]


def domain_over(runs: Sequence[Array]) -> Domain:
    """`runs` are the situations along several runs over the same samples, with NaN where they are unknown.

    Neighbouring samples would vouch for each other, so the balls are widened until those of every other stretch
    cover the stretches between.
    """
    X = np.vstack(runs)
    odd = np.tile(np.arange(len(runs[0])) * _STRETCHES // len(runs[0]) % 2 == 1, len(runs))
    known = np.isfinite(X).all(axis=1)
    X, odd = X[known], odd[known]
    domain = domain_of(X)
    if not 0 < odd.sum() < len(odd) or not domain.views:
        return domain
    half, others = domain_of(X[odd]), X[~odd][:: -(-len(X) // _SCORED_ROWS)]
    u = scaled(half, others).T
    scores = [nearest(view.projection @ u, view.centres, view.radii)[0] for view in half.views]
    widening = np.clip(np.quantile(np.max(scores, axis=0), 1 - _MISSED), 1, 2) if scores else 1
    return replace(domain, views=tuple(replace(view, radii=view.radii * widening) for view in domain.views))
