"""The multi-resolution constructive algorithm (thesis §4.2): a new Gaussian wherever a window finds most error."""

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from lmnet.estimation.criteria import aicc, first_lowest
from lmnet.estimation.local import design_of, grams_of, solve
from lmnet.network import GaussianPartition, Growth
from lmnet.network.arrays import Array
from lmnet.structure.active import select
from lmnet.structure.growth import on_features, residuals
from lmnet.structure.learning import RIDGE, Estimate, Learner, Recipe
from lmnet.structure.overlap import covariance_metrics, overlap_for
from lmnet.structure.stages import grow_from, most_models, require_fittable
from lmnet.structure.task import Task

PATIENCE = 8
# The first window over the rows' radius, λ, γ and n_cutoff of §4.2.1.
FIRST_WINDOW, SHRINK, DISTANCE, CUTOFF = 0.7, 0.6, math.sqrt(0.5), 7
# A resolution is used up once every free place is this much less complex than the worst.
USED_UP = 0.5
CANDIDATES, SCORED_ROWS = 1024, 1024
# Every trial fits the whole network, so the search takes fewer rows than that of a tree.
SEARCH_ROWS = 8192
MERGES = 3


@dataclass(frozen=True)
class MRCOptions:
    metric: str
    resolutions: int
    min_rows: float | None
    tolerance: float
    prune: bool


def grow_mrc(task: Task, recipe: Recipe, options: MRCOptions) -> Growth:
    start = recipe.start(task)
    learner = Learner(task, recipe, start.own, SEARCH_ROWS)
    require_fittable(len(start.boxes), learner)
    construction = Construction(learner, recipe, options)
    return grow_from(construction.improvements(), learner, final=True, patience=PATIENCE)


class State(NamedTuple):
    centres: Array
    validity: Array
    estimate: Estimate
    criterion: float


class Construction:
    """Given regimes come first, keep their shape and are never pruned."""

    def __init__(self, learner: Learner, recipe: Recipe, options: MRCOptions) -> None:
        task, block, prior, smoothness = learner.task, learner.block, recipe.prior, recipe.smoothness
        self._learner, self._overlap, self._options = learner, smoothness * overlap_for(learner), options
        self._start = recipe.start(task).gaussians(task, smoothness)
        self._given = 0 if prior is None else len(prior.boxes)
        self._z, self._random = block.features[task.schedule].T, np.random.default_rng(learner.options.seed)
        self._min_rows = len(learner.search_terms) if options.min_rows is None else options.min_rows

    def improvements(self) -> Iterator[Estimate]:
        """The start, and then each network with a better criterion than all before it."""
        learner, weights = self._learner, self._learner.block.weights
        middle = np.average(self._z, axis=0, weights=weights)
        partition = self._partition(self._start.centres if self._given else middle[None])
        best = self._state(partition, learner.validity(partition), learner.settle(partition, learner.rows))
        yield best.estimate
        window = FIRST_WINDOW * math.sqrt(np.average((self._z - middle) ** 2, axis=0, weights=weights).sum())
        for level in range(self._options.resolutions if window else 0):
            for state in self._insertions(best, window * SHRINK**level):
                best = state
                yield best.estimate
            for state in self._merges(best) if self._options.prune else ():
                best = state
                yield best.estimate

    def _insertions(self, best: State, window: float) -> Iterator[State]:
        learner, state, failures = self._learner, best, 0
        scored, candidates = (select(state.validity, most, self._random) for most in (SCORED_ROWS, CANDIDATES))
        places = self._z[candidates]
        # Eq. 4.2, as a mean over the window.
        shares = np.exp(-np.minimum(cdist(places, self._z[scored], "sqeuclidean") / window**2, 60))
        shares *= learner.block.weights[scored]
        shares /= shares.sum(axis=1, keepdims=True)
        ours = state.validity[list(learner.own)][:, candidates].sum(axis=0) < 0.1
        free = ours & (cdist(places, state.centres).min(axis=1) > DISTANCE * window)
        while failures < CUTOFF and len(state.centres) < most_models(learner) and free.any():
            network = on_features(learner.member(state.estimate), learner.task)
            complexity = shares @ np.abs(residuals(learner.block, network)[scored])
            place = _most_complex(np.where(free, complexity, 0.0), places)
            enough = complexity[place] > max(USED_UP * complexity[ours].max(), self._options.tolerance)
            if not enough or time.monotonic() > learner.task.deadline:
                return
            free &= np.linalg.norm(places - places[place], axis=1) > DISTANCE * window
            trial = self._tried(np.concatenate([state.centres, places[[place]]]), state)
            state, failures = trial or state, failures + 1
            if state.criterion < best.criterion - 1e-6:
                best, failures = state, 0
                yield best

    def _merges(self, best: State) -> Iterator[State]:
        """Puts one regime between the two neighbours whose locally learned models differ least (§4.2.4)."""
        features, y, weights = self._learner.block
        design, refused = design_of(features, y, self._learner.search_terms), 0
        while refused < MERGES and len(best.centres) > max(self._given + 1, refused + 1):
            grams = grams_of(design, weights, best.validity)[self._given :]
            own = np.array([fit.coefficients for fit in solve(grams, RIDGE * self._noise(best))])
            centres = best.centres[self._given :]
            nearest = np.argsort(cdist(centres, centres).round(9), axis=1, kind="stable")[:, 1]
            # How far the two models' outputs differ on the two regimes' rows.
            gaps = own - own[nearest]
            differences = np.einsum("mi,mij,mj->m", gaps, (grams + grams[nearest])[:, 0, :-1, :-1], gaps)
            pairs = dict.fromkeys(
                frozenset((one, nearest[one])) for one in np.argsort(differences.round(9), kind="stable")
            )
            for pair in map(list, list(pairs)[:MERGES]):
                kept = np.delete(best.centres, self._given + np.array(pair), axis=0)
                trial = self._tried(np.vstack([kept, centres[pair].mean(axis=0)]), best)
                if trial is not None and trial.criterion < best.criterion - 1e-6:
                    best = trial
                    yield best
                    break
            else:
                return

    def _tried(self, centres: Array, before: State) -> State | None:
        """The network on these centres, less those left with too few rows (eq. 4.7). None if the last is among them."""
        learner = self._learner
        while True:
            partition = self._partition(centres)
            validity = learner.validity(partition)
            masses = validity @ learner.block.weights
            masses[: self._given] = np.inf
            if masses.min() > self._min_rows + 1e-6:
                return self._state(partition, validity, learner.learn(partition, learner.rows, self._noise(before)))
            if masses[-1] <= self._min_rows + 1e-6 or not self._options.prune:
                return None
            centres = np.delete(centres, first_lowest(masses, 0.0), axis=0)

    def _partition(self, centres: Array) -> GaussianPartition:
        metrics, given = covariance_metrics(centres, self._options.metric, self._overlap), self._start.metrics
        given = given[..., None] * np.eye(centres.shape[1]) if metrics.ndim == 3 else given
        metrics[: self._given] = given[: self._given]
        return GaussianPartition(self._start.schedule, centres, metrics, bounds=self._start.bounds)

    def _state(self, partition: GaussianPartition, validity: Array, estimate: Estimate) -> State:
        estimate = estimate._replace(shape_parameters=partition.n_regimes - max(self._given, 1))
        criterion = aicc(estimate.squared_error, self._learner.rows.total_weight, estimate.parameters)
        return State(partition.centres, validity, estimate, criterion)

    def _noise(self, state: State) -> float:
        return state.estimate.squared_error / self._learner.rows.total_weight


def _most_complex(complexity: Array, places: Array) -> int:
    """Ties go by position in space, so that the order of the rows does not matter."""
    tied = np.flatnonzero(complexity >= complexity.max() * (1 - 1e-8))
    return int(tied[np.lexsort(places[tied].T.round(9))[0]])
