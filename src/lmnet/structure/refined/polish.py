"""A tree that was grown on a sample, refined on all rows through sums over their blocks."""

import math
from dataclasses import replace

import numpy as np

from lmnet.estimation.evidence import Posterior
from lmnet.estimation.levenberg import Linearised, minimise
from lmnet.estimation.rows import Block, Sums
from lmnet.network import Network
from lmnet.network.arrays import Array
from lmnet.structure.growth import on_features, residuals
from lmnet.structure.refined.fit import NEGLIGIBLE, Weighed, damping_floor
from lmnet.structure.refined.objective import Objective
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.table import Sheet
from lmnet.structure.refined.tree import Tree
from lmnet.structure.task import Task

_STEPS = 3


class _AllRows:
    """Rows that the first tree misses by more than `limit` are discounted."""

    def __init__(self, task: Task, space: Space, weighed: Weighed, limit: float) -> None:
        self._rows, self._unit = task.rows, task.rows.count / task.rows.total_weight
        self._task, self._space, self._tree = task, space.for_workers(weighed.tree), weighed.tree
        self._given = self._network(weighed.tree.values), limit
        self._negligible = NEGLIGIBLE * weighed.penalty / self._unit * weighed.rows / task.rows.count

    def loss(self, parameters: Array) -> float:
        return self._unit * self._rows.sum(_loss, *self._given, self._network(parameters))[0]

    def linearise(self, parameters: Array) -> Linearised:
        tree = self._tree.with_values(parameters)
        sums = self._rows.sum(_linearised, *self._given, self._space, tree, self._negligible)
        return Linearised(*(self._unit * part for part in sums))

    def discounted(self) -> Array:
        (parts,) = self._rows.sum(_discounted, *self._given)
        starts = np.cumsum([0, *(count for count, _ in parts[:-1])])
        return np.concatenate([start + rows for start, (_, rows) in zip(starts, parts, strict=True)])

    def _network(self, parameters: Array) -> Network:
        return on_features(self._space.member(self._tree.with_values(parameters)), self._task)


def polished(weighed: Weighed, task: Task, space: Space) -> Weighed:
    tree, sample = weighed.tree, space.sample
    sizes = np.abs(Objective(tree, Sheet(sample, space), sample.weights).state(tree.values)[0])
    # The sample shows how large an ordinary error gets, and whether there are others at all.
    usual = np.delete(sizes, weighed.discounted)
    limit = min(1.2 * usual.max(), 2.2 * np.quantile(usual, 0.99)) if len(weighed.discounted) else 10 * usual.max()
    problem = _AllRows(task, space, weighed, max(limit, 1e-8))
    first = problem.linearise(tree.values)
    options = {"prior": weighed.penalty, "floor": damping_floor(tree, first), "deadline": task.deadline}
    done = minimise(problem, tree.values, steps=_STEPS, tolerance=1e-4, linearised=first, **options)  # type: ignore[arg-type]
    discounted = problem.discounted()
    rows = task.rows.count - len(discounted)
    noise = max(done.loss / rows, 1e-22)
    posterior = Posterior.of((done.linearised or first).curvature, noise / weighed.penalty, noise)
    evidence = rows / 2 * math.log(noise) + posterior.occam
    changes = {"loss": done.loss, "rows": rows, "evidence": evidence, "discounted": discounted}
    return replace(weighed, tree=tree.with_values(done.parameters), posterior=posterior, **changes)  # type: ignore[arg-type]


def _screened(block: Block, first: Network, limit: float) -> Array:
    return block.weights * (np.abs(residuals(block, first)) <= limit)


def _loss(block: Block, first: Network, limit: float, network: Network) -> Sums:
    return (float(_screened(block, first, limit) @ residuals(block, network) ** 2),)


def _linearised(block: Block, first: Network, limit: float, space: Space, tree: Tree, negligible: Array) -> Sums:
    order = tree.by_leaf(first.validity(block.features.T).T)
    objective = Objective(tree, Sheet(block, space), _screened(block, first, limit), order)
    objective.negligible = negligible
    return objective.linearise(tree.values)


def _discounted(block: Block, first: Network, limit: float) -> Sums:
    return ([(len(block.y), np.flatnonzero(_screened(block, first, limit) == 0))],)
