"""Basis function networks (thesis §2.3 and §2.5): Gaussians at centres that are given, on a lattice or from k-means."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.cluster.vq import vq

from lmnet.estimation.criteria import aicc, first_lowest
from lmnet.network import GaussianPartition, Growth
from lmnet.network.arrays import Array
from lmnet.structure.learning import Estimate, Learner
from lmnet.structure.overlap import covariance_metrics, overlap_for
from lmnet.structure.stages import grow_from, most_models, require_fittable

PATIENCE = 4
# A lattice's standard deviation, as a share of its spacing times the overlap.
_LATTICE_WIDTH = 0.7
_LLOYD_STEPS = 20


@dataclass(frozen=True, eq=False)
class BasisFunctions:
    learner: Learner
    metric: str
    normalised: bool
    smoothness: float

    def given(self, centres: Array, metrics: Array | None, bounds: Array | None = None) -> Growth:
        require_fittable(len(centres), self.learner)
        return grow_from([self._estimate(centres, metrics, bounds)], self.learner, final=True, patience=PATIENCE)

    def kmeans(self, size: int | None) -> Growth:
        """`size` centres, or fewer if the rows have fewer different places. Without it, as many as prove best."""
        if size is None:
            return self._grown(
                self._estimate(centres, None) for centres in self._clusterings(most_models(self.learner))
            )
        require_fittable(size, self.learner)
        *_, centres = self._clusterings(size)
        return self.given(centres, None)

    def lattice(self, counts: Sequence[int] | None) -> Growth:
        """`counts` points along the axes. Without them, each stage adds one along the axis where that helps most."""
        if counts is None:
            return self._grown(self._lattices())
        counts = [min(count, most) for count, most in zip(counts, self._distinct_values(), strict=True)]
        require_fittable(math.prod(counts), self.learner)
        return self.given(*self._lattice(counts))

    def _grown(self, estimates: Iterable[Estimate]) -> Growth:
        return grow_from(estimates, self.learner, final=True, patience=PATIENCE)

    def _estimate(self, centres: Array, metrics: Array | None, bounds: Array | None = None) -> Estimate:
        task = self.learner.task
        if metrics is None:
            metrics = covariance_metrics(centres, self.metric, overlap_for(self.learner, self.normalised))
        edges = np.concatenate([task.bounds() if bounds is None else bounds, centres])
        # Normalised Gaussians are clipped, or else the widest would take over far from the data (§3.3.1).
        bounds = np.array([edges.min(axis=0), edges.max(axis=0)]) if self.normalised else None
        partition = GaussianPartition(task.schedule, centres, metrics / self.smoothness, self.normalised, bounds)
        return self.learner.settle(partition, self.learner.rows)

    def _distinct_values(self) -> list[int]:
        return [len(np.unique(z)) for z in self.learner.block.features[self.learner.task.schedule]]

    def _lattice(self, counts: Sequence[int]) -> tuple[Array, Array]:
        low, high = self.learner.task.bounds()
        axes = [np.linspace(a, b, n) if n > 1 else [(a + b) / 2] for a, b, n in zip(low, high, counts, strict=True)]
        centres = np.array(list(product(*axes))).reshape(math.prod(counts), len(counts))
        widths = (
            _LATTICE_WIDTH
            * overlap_for(self.learner, self.normalised)
            * (high - low)
            / np.maximum(np.array(counts) - 1, 0.5)
        )
        if self.metric == "radial" and len(widths):
            widths[:] = widths.mean()
        return centres, np.tile(1 / widths, (len(centres), 1))

    def _lattices(self) -> Iterator[Estimate]:
        limits, rows = self._distinct_values(), self.learner.rows.total_weight
        trials = [[1] * len(limits)]
        while trials:
            estimates = [self._estimate(*self._lattice(counts)) for counts in trials]
            best = first_lowest(np.array([aicc(one.squared_error, rows, one.parameters) for one in estimates]), 1e-6)
            yield estimates[best]
            counts = trials[best]
            finer = ([*counts[:j], n + 1, *counts[j + 1 :]] for j, n in enumerate(counts) if n < limits[j])
            trials = [trial for trial in finer if math.prod(trial) <= most_models(self.learner)]

    def _clusterings(self, most: int) -> Iterator[Array]:
        """Ever more centres. The widest clusters are halved, so that neither chance nor the rows' order decides."""
        features, _, weights = self.learner.block
        z = np.ascontiguousarray(features[self.learner.task.schedule].T)
        centres = np.average(z, axis=0, weights=weights)[None]
        yield centres
        while len(centres) < most and z.size:
            count, (clusters, distances) = len(centres), vq(z, centres, check_finite=False)
            scatter = np.bincount(clusters, weights * distances**2, count) / weights.sum()
            widest = np.argsort(-scatter.round(10), kind="stable")[: min(math.ceil(count / 5), most - count)]
            steps = np.array([_longest_axis(z[clusters == k] - centres[k], weights[clusters == k]) for k in widest])
            centres = np.concatenate([centres, centres[widest] + steps])
            centres[widest] -= steps
            centres = _lloyd(z, weights, centres)
            if len(centres) <= count:
                return
            yield centres


def _longest_axis(offsets: Array, weights: Array) -> Array:
    """Half a standard deviation along a cluster's main direction."""
    covariance = (offsets.T * weights) @ offsets / (weights.sum() + 1e-300)
    # Powers of a fixed uneven vector settle ties between directions, which an eigensolver leaves to rounding.
    direction = np.sqrt(np.arange(2.0, len(covariance) + 2))
    for _ in range(8):
        direction = covariance @ direction
        direction /= np.linalg.norm(direction) + 1e-100
    return direction * math.sqrt(max(float(direction @ covariance @ direction), 0.0)) / 2


def _lloyd(z: Array, weights: Array, centres: Array) -> Array:
    """Weighted k-means. A centre that is left without rows goes."""
    for _ in range(_LLOYD_STEPS):
        # A row midway between two centres, as on a grid, goes to the same one whatever the rounding.
        clusters, _ = vq(z + 1e-7 * np.sqrt(np.arange(2.0, z.shape[1] + 2)), centres.round(10), check_finite=False)
        masses = np.bincount(clusters, weights)
        sums = np.column_stack([np.bincount(clusters, weights * column) for column in z.T])
        before, centres = centres, sums[masses > 0] / masses[masses > 0, None]
        if before.shape == centres.shape and np.abs(before - centres).max() < 1e-3:
            break
    return centres
