"""From one stage's tree to the next: idle parts go, and the best splits and offers come."""

import math

import numpy as np

from lmnet.network.arrays import Array
from lmnet.structure.refined.fit import Fit
from lmnet.structure.refined.offers import Bar, Offers
from lmnet.structure.refined.splits import Split, best_splits
from lmnet.structure.refined.tree import Tree

_GROWTH = 0.4
_KNOWN_BENDS, _KNOWN_GATES = 2, 2
# In parameters determined by the data: what one parameter, or the step of a last split, needs to stay.
_IDLE_PARAMETER, _IDLE_SPLIT = 0.01, 0.5
_LEAST_SHARE_OF_BEST_GAIN = 0.01


def prune(fit: Fit, determined: Array) -> None:
    tree, table = fit.tree, fit.tree.parameters
    twigs = tree.twigs()
    idle = twigs[np.bincount(table["form"], determined, tree.n_forms)[tree.root + 1 + 2 * twigs] < _IDLE_SPLIT]
    basic = (table["first"] == 0) | ((table["form"] == tree.root) & (table["second"] == 0) & (table["curve"] < 0))
    large = table["value"] ** 2 > 10 * _IDLE_PARAMETER * fit.prior.variances
    fit.tree, forms = tree.keeping(basic | large | (determined > _IDLE_PARAMETER)).merged(idle)
    fit.prior.forms = fit.prior.forms[forms]
    fit.prior.bind(fit.tree)


def extend(
    fit: Fit, offers: Offers, most: int, random: np.random.Generator, sharpness: float, bar: Bar, *, offers_first: bool
) -> bool:
    """Grows the tree to at most `most` leaves. False if there was nothing to add."""
    tree, prior = fit.tree, fit.prior
    found = _ranked_splits(fit, min(most - tree.n_leaves, math.ceil(_GROWTH * tree.n_leaves)), random, sharpness)
    taken = offers.accepted(found[0].gain / fit.misfit.noise / 2 if found else 0.0, tree, prior, bar)
    tree = tree.adding(*taken)
    old, forms = len(tree.parameters), tree.n_forms
    for split in [] if taken and offers_first else found:
        if split.gain >= _LEAST_SHARE_OF_BEST_GAIN * found[0].gain:
            tree = tree.split(split.leaf, split.share, split.step, split.gate)
    fit.tree, new = tree, tree.parameters[old:]
    prior.bind(tree)
    if len(new):
        # A new split starts under a prior that is wide enough for its first guess.
        squares, index = new["value"] ** 2, new["form"] - forms
        counted = (new["first"] > 0) | (index % 2 == 0)
        ratio = np.bincount(index, squares * counted) / np.bincount(index, prior.variances[old:] * counted)
        prior.forms[forms:] = ratio.clip(1.0 if tree.n_leaves > 2 else 1e-12)
        prior.multiply_out()
        new["own_variance"] = np.maximum(1.0, squares / prior.variances[old:])
        prior.multiply_out()
    return bool(len(new) or taken)


def _ranked_splits(fit: Fit, wanted: int, random: np.random.Generator, sharpness: float) -> list[Split]:
    tree, misfit, space = fit.tree, fit.misfit, fit.space
    validity = tree.validities(misfit.features)
    fit.order = tree.by_leaf(validity)
    leaves = np.argsort(-(validity @ (misfit.weights * misfit.residuals**2)), kind="stable")[: 2 * wanted + 2]
    leaves = leaves[validity[leaves] @ misfit.weights > 1]
    if wanted < 1 or not len(leaves) or not len(space.schedule):
        return []
    relevance, known, found = fit.prior.relevance(), _known_directions(tree, random), []
    # A few leaves at a time, so that their arrays stay in the cache.
    for part in np.array_split(leaves, math.ceil(len(leaves) * min(1, space.term_lines.shape[1] ** 2 / 2000))):
        found += best_splits(
            misfit, part, validity[part], space.term_lines, space.schedule + 1, relevance, known, random, sharpness
        )
    return sorted(found, key=lambda split: -split.gain)[:wanted]


def _known_directions(tree: Tree, random: np.random.Generator) -> Array:
    """(directions, 1 + features). A kink that one gate has found often goes on through other leaves.

    The shared products' main bends count too, because they hide a kink from the residuals.
    """
    table, lines = tree.parameters, tree.n_features + 1
    gates, products = table[tree.in_gate & (table["first"] > 0)], table[~tree.in_split & (table["second"] > 0)]
    slopes, bends = np.zeros((len(tree.splits), lines)), np.zeros((lines, lines))
    slopes[(gates["form"] - tree.root) // 2 - 1, gates["first"]] = gates["value"]
    steep = np.argsort(-(slopes**2).sum(axis=1) / random.exponential(size=len(slopes)))[:_KNOWN_GATES]
    bends[products["first"], products["second"]] = products["value"]
    used = np.flatnonzero((bends + bends.T).any(axis=0))
    sizes, axes = np.linalg.eigh((bends + bends.T)[np.ix_(used, used)])
    main = axes[:, np.argsort(-np.abs(sizes))[:_KNOWN_BENDS]].T @ np.eye(lines)[used]
    return np.vstack([slopes[steep], main])
