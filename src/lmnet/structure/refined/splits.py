"""Where and how to split next: each leaf's best of many gates, judged on its residuals."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined.tree import Tree, parameters

_MOST_FEATURES = 16


class Split(NamedTuple):
    gain: float  # In squared error.
    leaf: int
    share: float
    step: Any
    gate: Any


def leaf_validities(tree: Tree, features: Array) -> Array:
    """(leaves, rows), from a row of ones above the warped features."""
    gates = tree.parameters[tree.in_gate]
    split = (gates["form"] - tree.root) // 2 - 1
    weights = np.zeros((len(tree.splits), len(features)))
    weights[split, gates["first"]] = gates["value"]
    weights[:, 0] -= np.bincount(split, gates["value"] * gates["centre"], len(weights))
    validity = np.ones((tree.n_leaves, features.shape[1]))
    validity[1:] = 1 / (1 + np.exp((-weights @ features).clip(-40, 40)))
    for k, leaf in enumerate(tree.splits.tolist()):
        validity[k + 1] *= validity[leaf]
        validity[leaf] -= validity[k + 1]
    return validity


def depth_first(splits: Indices) -> Indices:
    """The leaves in an order that keeps each subtree together."""
    order = [0]
    for k, leaf in enumerate(splits.tolist()):
        order.insert(order.index(leaf) + 1, k + 1)
    return np.array(order)


def best_split(leaf, validity, features, residuals, weights, terms, schedule, relevance, noise, random, s) -> Split | None:
    """`terms` is (2, terms), with the constant first, and like `schedule` counts features from 1."""
    mass = validity**2 * weights
    rows = np.flatnonzero(mass > 3e-3 * mass.max())
    if len(rows) < 4:
        return None
    mass = mass[rows]
    # Rows of large residual say most about a split, so a large leaf keeps them more often.
    if len(rows) > s.rows:
        energy = weights[rows] * residuals[rows] ** 2 * validity[rows]
        chance = np.minimum(1, s.rows * (0.5 * mass / mass.sum() + 0.5 * energy / (energy.sum() + 1e-300)))
        taken = np.diff(np.floor(np.cumsum(chance) + random.random()), prepend=0) > 0
        rows, mass = rows[taken], (mass / chance.clip(1e-300))[taken]
    local, target, total = features[:, rows], residuals[rows] / validity[rows], mass.sum()
    share = mass / total
    centred = local - (local @ share)[:, None]
    spread = np.sqrt(centred**2 @ share)
    unit = centred / np.maximum(spread, 1e-9)[:, None]
    varying = spread > 0.02 * spread.max()
    if not varying[schedule].any():
        return None
    importance = np.ones((2, len(features)))
    importance[:, 1:] = relevance.clip(s.relfloor)
    schedule = schedule[varying[schedule]]
    pull = share * target
    if len(schedule) > _MOST_FEATURES or terms.shape[1] > _MOST_FEATURES + 1:
        moments = (unit * pull) @ unit.T
        hint = (moments**2).max(axis=1) * varying * np.sqrt(importance.max(axis=0))
        schedule = np.sort(schedule[np.argsort(-hint[schedule], kind="stable")[:_MOST_FEATURES]])
        hint[0] = np.inf
        terms = terms[:, np.sort(np.argsort(-hint[terms].min(axis=0), kind="stable")[: 2 * _MOST_FEATURES])]

    z = unit[schedule]
    emphasis = importance.max(axis=0)[schedule] ** 0.25
    sizes, axes = np.linalg.eigh((z * share) @ z.T)
    whiten = (axes / np.sqrt(sizes + 0.02)) @ axes.T * emphasis
    white = whiten.T @ z
    bends, directions = np.linalg.eigh((white * (pull - share * pull.sum())) @ white.T)
    leading = directions[:, np.argsort(-np.abs(bends))[:2]]
    oblique = [leading, emphasis[:, None] ** 2 * random.standard_normal((len(z), s.randoms))]
    if len(z) > 1:
        oblique.append(leading @ np.array([[1.0, 1], [1, -1]]))
    directions = np.vstack([np.eye(len(z)), (whiten @ np.hstack(oblique)).T])
    along = directions @ z
    length = np.sqrt(along**2 @ share).clip(1e-9)[:, None]
    directions, along = directions / length, along / length
    order = np.argsort(along, axis=1)
    ranked, below = np.take_along_axis(along, order, 1), np.cumsum(share[order], axis=1)
    quantiles = np.array(s.cuts) + 0.1 * (random.random(len(s.cuts)) - 0.5)
    at = np.take_along_axis(ranked, (below[:, None] < quantiles[:, None]).sum(axis=2).clip(0, len(rows) - 1), 1)
    at = np.minimum(at, ranked[:, -1:] - 1e-6)
    # Halfway to the next value, which matters where a feature has few levels.
    following = (ranked[:, None] <= at[:, :, None]).sum(axis=2).clip(0, len(rows) - 1)
    cuts = (np.take_along_axis(ranked, following, 1) + np.take_along_axis(ranked, following - 1, 1)) / 2
    sharp = np.array(s.sharp)
    arguments = (along[:, None, None] - cuts[:, :, None, None]) * (-sharp[:, None])
    gates = 1 / (1 + np.exp(arguments.reshape(-1, len(rows)).clip(-40, 40)))
    shares = gates @ share
    if s.half:
        shares[:] = 0.5
    gates -= shares[:, None]

    raw = local[terms[0]] * local[terms[1]]
    middle = raw @ share
    middle[0] = 0
    design = raw - middle[:, None]
    scale = np.sqrt(design**2 @ share)
    scale = np.maximum(scale, 0.02 * scale[1:].max(initial=1e-9))
    design /= scale[:, None]
    count = len(design)
    outer = (design[:, None] * (design * mass)).reshape(count * count, -1)
    ridge = s.ridge / (importance[0][terms[0]] * importance[0][terms[1]])
    ridge = np.diag(ridge * min(1.0, noise / (pull @ target + 1e-300)) * 0.1)
    inverse = np.linalg.inv(outer.sum(axis=1).reshape(count, count) + ridge)
    cross = (gates @ outer.T).reshape(-1, count, count)
    own = (gates**2 @ outer.T).reshape(-1, count, count) - cross @ inverse @ cross + ridge
    weighted = design * (mass * target)
    pulls = gates @ weighted.T - cross @ (inverse @ weighted.sum(axis=1))
    steps = np.linalg.solve(own, pulls[:, :, None])[:, :, 0]
    gains = (steps * pulls).sum(axis=1)
    if s.jitter:
        gains = gains * np.exp(s.jitter * random.standard_normal(len(gains)))
    best = int(gains.argmax())
    direction, cut, sharpness = np.unravel_index(best, (len(directions), len(quantiles), len(sharp)))

    # Both forms are centred on the boundary, so that a small constant means a kink and not a jump.
    gate = gates[best] + shares[best]
    near = share * (gate * (1 - gate) + 1e-9)
    near /= near.sum()
    centre, term_centre = local @ near, raw @ near
    term_centre[0] = 0
    step = steps[best] / scale
    step[0] += step @ (term_centre - middle)
    slopes = sharp[sharpness] * directions[direction] / spread[schedule]
    bias = sharp[sharpness] * (along[direction] @ near - cuts[direction, cut])
    return Split(
        float(gains[best]),
        leaf,
        float(shares[best]),
        parameters(0, terms[0], terms[1], centre=term_centre, value=step),
        parameters(0, np.append(0, schedule), centre=np.append(0, centre[schedule]), value=np.append(bias, slopes)),
    )
