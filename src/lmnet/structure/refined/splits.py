"""Where and how to split next: each leaf's best of many gates, judged on its residuals.

All leaves are judged at once, so most arrays here have the leaves along their first axis.
"""

from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from lmnet.network.arrays import Array, Indices
from lmnet.structure.refined.judging import judged
from lmnet.structure.refined.tree import parameters

_ROWS, _ROWS_PER_FEATURE = 256, 40
_MOST_AXES, _MOST_SCHEDULED, _MOST_TERMS = 12, 48, 32
_RANDOM_DIRECTIONS = 2
# Both in standard deviations of the leaf. Gates that start soft can still turn, and sharpen later where that pays.
_CUTS = (-0.8, 0.0, 0.8, 0.0)
_LEAST_RELEVANCE = 0.03
_RIDGE = 2.0
# Soft gates come first, so a cut through a peak must then gain a hundred times as much as they do.
_NARROWEST, _PEAK_SHARPNESS, _EARLY_PEAK = 0.03, 3.0, 0.01


class Split(NamedTuple):
    gain: float  # In squared error.
    leaf: int
    share: float
    step: Any
    gate: Any


@dataclass(frozen=True, eq=False)
class Misfit:
    """What a tree leaves unexplained. `features` has a row of ones first, so terms and schedule count from 1."""

    features: Array
    y: Array
    residuals: Array
    weights: Array
    noise: float


class _Leaves:
    """A weighted sample of each leaf's rows. Large residuals say most about a split, so they are drawn more often."""

    def __init__(self, misfit: Misfit, validity: Array, random: np.random.Generator) -> None:
        mass = validity**2 * misfit.weights + 1e-200
        rows: Any = np.broadcast_to(np.arange(mass.shape[1]), mass.shape)
        most = max(_ROWS, _ROWS_PER_FEATURE * min(len(misfit.features) - 11, _MOST_SCHEDULED))
        if mass.shape[1] > most:
            energy = mass * (misfit.residuals**2 + 1e-100)
            size = mass / mass.sum(axis=1, keepdims=True) + energy / energy.sum(axis=1, keepdims=True)
            # Priority sampling: the first row left out tells each row's chance of being drawn.
            priority = size / (1 - random.random(mass.shape[1]))
            least = np.partition(priority, -most - 1, axis=1)[:, -most - 1, None]
            rows = np.sort(np.argpartition(priority, -most, axis=1)[:, -most:], axis=1)
            mass = _pick(mass, rows) * np.maximum(1, least / _pick(size, rows))
        self.total = mass.sum(axis=1)
        self.share = mass / self.total[:, None]
        self.features = np.ascontiguousarray(misfit.features[:, rows].transpose(1, 0, 2))
        self.y, self.residuals = misfit.y[rows], misfit.residuals[rows]
        self.target = self.residuals / np.maximum(_pick(validity, rows), 1e-100)
        self.pull = self.share * self.target
        centred = self.features - self.mean(self.features)[:, :, None]
        self.spread = np.sqrt(self.mean(centred**2))
        varying = self.spread > 0.02 * self.spread.max(axis=1, keepdims=True) + 1e-9
        self.spread[~varying] = np.inf
        self.unit = centred / self.spread[:, :, None]

    def mean(self, lines: Array, share: Array | None = None) -> Array:
        return (lines @ (self.share if share is None else share)[:, :, None])[:, :, 0]

    def hints(self, relevance: Array) -> Array:
        """How much each feature seems to matter, by the residuals' largest second moment with it."""
        moments = (self.unit * self.pull[:, None]) @ self.unit.swapaxes(1, 2)
        hints = (moments**2).max(axis=2) * np.sqrt(relevance.max(axis=0))
        hints[:, 0] = np.inf
        return hints


def best_splits(
    misfit: Misfit,
    leaves: Indices,
    validity: Array,
    terms: Indices,
    schedule: Indices,
    relevance: Array,
    known: Array,
    random: Any,
    sharpness: float,
) -> list[Split]:
    """`terms` is (2, terms), with the constant first. `validity` has a row for each of the leaves.

    `known` are further directions to try, as weights of the features.
    """
    sample, relevance = _Leaves(misfit, validity, random), np.maximum(relevance, _LEAST_RELEVANCE)
    each = np.arange(len(leaves))[:, None]
    wide = len(schedule) > _MOST_AXES or terms.shape[1] > _MOST_TERMS
    hints = sample.hints(relevance) if wide else np.ones(sample.spread.shape)
    scheduled = schedule[np.argsort(-hints[:, schedule], kind="stable")[:, :_MOST_SCHEDULED]]
    first, second = terms[:, np.argsort(-hints[:, terms].min(axis=1), kind="stable")[:, :_MOST_TERMS]]

    z = sample.unit[each, scheduled]
    directions = _directions(sample, z, relevance.max(axis=0)[scheduled] ** 0.25, random)
    spread = sample.spread[each, scheduled]
    directions = np.concatenate(
        [directions, known.T[scheduled].swapaxes(1, 2) * np.where(spread < np.inf, spread, 0)[:, None]], axis=1
    )
    along = directions @ z
    length = np.maximum(np.sqrt(sample.mean(along**2)), 1e-6)[:, :, None]
    directions, along = directions / length, along / length
    cuts, steepness = _cuts(sample, along, sharpness, random)

    raw = sample.features[each, first] * sample.features[each, second]
    middle = sample.mean(raw) * (first > 0)
    design = raw - middle[:, :, None]
    scale = np.sqrt(sample.mean(design**2))
    scale = np.maximum(scale, 0.02 * scale[:, 1:].max(axis=1, keepdims=True, initial=1e-9))
    quiet = np.minimum(1.0, misfit.noise / ((sample.pull * sample.target).sum(axis=1) + 1e-300)) / sample.total
    ridge = (_RIDGE * quiet[:, None] + 1e-10) / (relevance[0][first] * relevance[0][second])
    steps, gains = judged(along, cuts, steepness, design / scale[:, :, None], sample.share, sample.pull, ridge)
    favoured = gains.copy()
    favoured[:, len(_CUTS) - 1 :: len(_CUTS)] *= 1 if sharpness > _PEAK_SHARPNESS else _EARLY_PEAK
    best = each[:, 0], favoured.argmax(axis=1)
    direction, cut = np.divmod(best[1], cuts.shape[2])
    cuts, steepness = cuts[best[0], direction, cut], steepness[best[0], direction, cut]

    # Both forms are centred on the boundary, so that a small constant means a kink and not a jump.
    gate = expit(steepness[:, None] * (along[best[0], direction] - cuts[:, None]))
    near = sample.share * (gate * (1 - gate) + 1e-9)
    near /= near.sum(axis=1, keepdims=True)
    centres, term_centres = sample.mean(sample.features, near)[each, scheduled], sample.mean(raw, near) * (first > 0)
    step = steps[best] / scale
    step[:, 0] += (step * (term_centres - middle)).sum(axis=1)
    slopes = steepness[:, None] * directions[best[0], direction] / spread
    bias = steepness * ((along[best[0], direction] * near).sum(axis=1) - cuts)
    deltas = parameters(0, first, second, centre=term_centres, value=step)
    gates = parameters(0, np.zeros((len(leaves), 1 + scheduled.shape[1]), np.int64))
    gates["value"][:, 0], rest = bias, gates[:, 1:]
    rest["first"], rest["centre"], rest["value"] = scheduled, centres, slopes
    gained, shares = (gains[best] * sample.total).tolist(), np.vecdot(gate, sample.share).tolist()
    return list(compress(map(Split, gained, leaves.tolist(), shares, deltas, gates, strict=True), slopes.any(axis=1)))


def _cuts(sample: _Leaves, along: Array, sharpness: float, random: np.random.Generator) -> tuple[Array, Array]:
    """(leaves, directions, cuts) twice: where the gates lie along each direction, and how steep they are.

    The last goes through the largest residuals, and is as steep as they are close together.
    """
    cuts = np.tile(np.array(_CUTS) + 0.3 * (random.random(len(_CUTS)) - 0.5), (*along.shape[:2], 1))
    steepness = np.full(cuts.shape, sharpness)
    hot = sample.share * np.square(sample.residuals**2) + 1e-300
    hot /= hot.sum(axis=1, keepdims=True)
    cuts[:, :, -1] = middle = sample.mean(along, hot)
    steepness[:, :, -1] = 1.5 / np.sqrt((sample.mean(along**2, hot) - middle**2).clip(_NARROWEST**2, 1))
    return cuts, steepness


def _directions(sample: _Leaves, z: Array, emphasis: Array, random: np.random.Generator) -> Array:
    """(leaves, directions, scheduled): axes, the residuals' main bends and their diagonals, the trend, random ones."""
    leaves, size = z.shape[:2]
    if size == 1:
        return np.ones((leaves, 1, 1))
    sizes, axes = np.linalg.eigh((z * sample.share[:, None]) @ z.swapaxes(1, 2))
    whiten = emphasis[:, :, None] * ((axes / np.sqrt(sizes + 0.02)[:, None]) @ axes.swapaxes(1, 2))
    white = whiten @ z
    pull = sample.pull - sample.share * sample.pull.sum(axis=1, keepdims=True)
    bends, bent = np.linalg.eigh((white * pull[:, None]) @ white.swapaxes(1, 2))
    leading = bent.swapaxes(1, 2)[np.arange(leaves)[:, None], np.argsort(-np.abs(bends))[:, :2]]
    trend = sample.mean(white, sample.share * sample.y)[:, None]
    drawn = emphasis[:, None] ** 2 * random.standard_normal((leaves, _RANDOM_DIRECTIONS, size))
    oblique = np.concatenate([leading, np.array([[1.0, 1], [1, -1]]) @ leading, trend, drawn], axis=1) @ whiten
    straight = np.broadcast_to(np.eye(min(size, _MOST_AXES), size), (leaves, min(size, _MOST_AXES), size))
    return np.concatenate([straight, oblique], axis=1)


def _pick(lines: Array, rows: Indices) -> Array:
    return lines[np.arange(len(lines))[:, None], rows]
