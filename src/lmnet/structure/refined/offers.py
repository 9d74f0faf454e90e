"""Parts that all local models share: warps, additive curves and products. They join a tree if the evidence gains."""

import math
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from lmnet.estimation import blas
from lmnet.estimation.evidence import gain_of_group
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import kernel
from lmnet.structure.refined.curves import Curves
from lmnet.structure.refined.factor_kernels import BANDS, band_of
from lmnet.structure.refined.prior import Prior
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.splits import Misfit
from lmnet.structure.refined.tree import Tree, parameters

_MOST_BENT, _MOST_PRODUCTS = 16, 12
# Gates see a warp, so a rough one would fold their boundaries. Finer detail goes into additive curves.
_WARP_BANDS, _NEXT_BANDS = 3, 2
_LEAST_GAIN = 4.0  # In log evidence.


def offered(tree: Tree, space: Space, misfit: Misfit, *, warps: bool) -> list[Any]:
    """Groups of new parameters at zero, each with one variance."""
    return [*_bands(tree, space, misfit, warps), *_products(tree, space, misfit)]


def _bands(tree: Tree, space: Space, misfit: Misfit, warps: bool) -> list[Any]:
    curved = tree.parameters[tree.parameters["curve"] >= 0]
    present = {(form, line, band_of(curve)) for form, line, _, curve, *_ in curved.tolist()}
    features, groups, pull = sorted(space.bendable), [], misfit.weights * misfit.residuals
    scaled = pull / np.sqrt(pull @ misfit.residuals + 1e-300)
    if len(features) > _MOST_BENT:
        u = misfit.features[1:][features].clip(-3, 3)
        hints = ((u * u) @ pull) ** 2 + ((u * u * u) @ pull) ** 2 / 3
        hints[np.isin(features, curved["first"] - 1)] = np.inf
        features = sorted(np.array(features)[np.argsort(-hints, kind="stable")[:_MOST_BENT]].tolist())
    for j in features:
        count = space.curves(j).count
        forms = {j: _WARP_BANDS * (warps and j in space.warpable), tree.root: BANDS * (j in space.additive)}
        for form, bands in forms.items():
            missing = [band for band in range(min(bands, count.bit_length())) if (form, j + 1, band) not in present]
            chosen = missing[:_NEXT_BANDS]
            if form == tree.root and missing:
                seen = _seen_in_residuals(space.curves(j), scaled)
                chosen = [band for band in missing if seen[band] > _LEAST_GAIN / 2 or (band in chosen and band < 4)]
            groups += [_band(form, j + 1, _functions_in(band, count)) for band in chosen]
    return groups


def _functions_in(band: int, count: int) -> range:
    """Of so many in all. It is the inverse of `band_of`."""
    return range(2**band - 1, min(count, 2 ** (band + 1) - 1))


@lru_cache(1024)
def _band(form: int, line: int, functions: range) -> Any:
    """The same ones are offered at every stage."""
    group = parameters(form, line, 0, np.array(functions))
    group.flags.writeable = False
    return group


def _seen_in_residuals(curves: Curves, pull: Array) -> list[float]:
    """What each band would gain in log evidence if the tree stayed as it is. `pull` are the scaled residuals."""
    sums, gains = curves.sums(pull).tolist(), []
    for band in range(curves.count.bit_length()):
        own = [sums[function] for function in _functions_in(band, curves.count)]
        excess = max(math.sumprod(own, own) / len(own), 1)
        gains.append(len(own) / 2 * (excess - 1 - math.log(excess)))
    return gains


def _products(tree: Tree, space: Space, misfit: Misfit) -> list[Any]:
    if not space.additive:
        return []
    lines = np.array(sorted(space.additive), np.int64) + 1
    u, weights = misfit.features.take(lines, axis=0), misfit.weights
    scores = np.zeros((tree.root + 1, tree.root + 1))
    _score_products(u, weights, misfit.residuals, lines, np.empty(u.shape), np.empty((2, len(u), len(u))), scores)
    have, flat = tree.parameters[~tree.in_split], [j + 1 for j in space.additive - space.bendable]
    scores[have["first"], have["second"]] = scores[flat, flat] = 0
    pairs = scores.ravel()
    best = (-pairs).argsort(kind="stable")[:_MOST_PRODUCTS]
    first, second = np.divmod(best[pairs[best] > 0], tree.root + 1)
    centres = (misfit.features[first] * misfit.features[second]) @ weights / weights.sum()
    return list(parameters(tree.root, first, second, centre=centres)[:, None])


@kernel
def _score_products(
    u: Array, weights: Array, residuals: Array, lines: Indices, weighted: Array, sums: Array, scores: Array
) -> None:
    """The squared error that each product of two rows of `u` would explain alone, in the upper triangle. Spends `u`."""
    for i in range(len(u)):
        for r in range(len(weights)):
            weighted[i, r] = u[i, r] * weights[r] * residuals[r]
    blas.dots(weighted, u, sums[0])
    for i in range(len(u)):
        for r in range(len(weights)):
            u[i, r] *= u[i, r]
            weighted[i, r] = u[i, r] * weights[r]
    blas.dots(weighted, u, sums[1])
    for i in range(len(u)):
        for j in range(i, len(u)):
            scores[lines[i], lines[j]] = sums[0, i, j] ** 2 / (sums[1, i, j] + 1e-9)


class Bar(NamedTuple):
    """A part must gain this much log evidence, and this share of what the best split gains."""

    gain: float
    share: float


@dataclass(frozen=True, eq=False)
class Offers:
    """With their curvature and gradient over the noise variance, less what the tree's parameters can take up."""

    groups: list[Any]
    curvature: Array
    gradient: Array

    def accepted(self, rival: float, tree: Tree, prior: Prior, bar: Bar) -> list[Any]:
        """The best groups, each judged after those before it. Their variances go into the prior."""
        curvature, gradient, taken = self.curvature, self.gradient, []
        spans = [slice(*ends) for ends in pairwise(accumulate(map(len, self.groups), initial=0))]
        rough = (gradient**2 / np.maximum(curvature.diagonal(), 1e-300) / 2).tolist()
        worthy = [sum(rough[own]) > max(bar.gain, bar.share * rival) / 2 for own in spans]
        gains = [ok and gain_of_group(curvature[p, p], gradient[p])[0] for ok, p in zip(worthy, spans, strict=True)]
        least = max(bar.gain, bar.share * rival, min(bar.share, 0.4) * max(gains, default=0))
        for index in sorted((index for index, gain in enumerate(gains) if gain >= least), key=lambda i: -gains[i]):
            own, group = spans[index], self.groups[index]
            gain, variance = gain_of_group(curvature[own, own], gradient[own])
            if gain < least:
                continue
            solved = np.linalg.lstsq(curvature[own, own] + np.eye(len(group)) / variance, curvature[own], rcond=None)[0]
            gradient, curvature = gradient - gradient[own] @ solved, curvature - curvature[:, own] @ solved
            if group["curve"][0] >= 0:
                prior.bands[int(group["form"][0] == tree.root), group["first"][0], band_of(group["curve"][0])] = (
                    variance
                )
            else:
                group["own_variance"] = variance
            taken.append(group)
        return taken
