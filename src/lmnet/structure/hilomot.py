"""HILOMOT: cut the worst leaf with a sigmoid gate whose direction is optimised."""

import numpy as np

from lmnet.network import Growth, TreePartition
from lmnet.network.arrays import Array
from lmnet.structure.gates import GateSearch
from lmnet.structure.leaves import Leaves, checked_smoothness, split_worst
from lmnet.structure.split_kernels import divide
from lmnet.structure.stages import checked_terms, grow_from, search_rows
from lmnet.structure.task import Task

PATIENCE = 4


def grow_hilomot(task: Task, local: str = "linear", smoothness: float = 1.0) -> Growth:
    terms, tree = checked_terms(task, local), Tree(task, checked_smoothness(smoothness))
    leaves = Leaves(search_rows(task), task.schedule, terms)
    return grow_from(split_worst(leaves, tree), task, terms, patience=PATIENCE)


class Tree:
    def __init__(self, task: Task, smoothness: float) -> None:
        self._schedule, self._smoothness = task.schedule, smoothness
        self._axes = np.eye(len(task.schedule))
        self._splits: list[int] = []
        self._gates = np.zeros((0, len(task.schedule) + 1))
        self._parents: dict[int, int] = {}
        self.shape_parameters = 0

    def split(self, leaf: int, leaves: Leaves) -> Array | None:
        region = leaves.region(leaf)
        if not region.design.size:
            return None
        directions = self._axes[region.promising_axes()]
        if leaf in self._parents:
            inherited = self._gates[self._parents[leaf], 1:]
            directions = np.vstack([directions, inherited / np.sqrt(inherited @ inherited)])
        search = GateSearch(region, self._smoothness)
        gates = search.through_centre(directions)
        best = region.best(search.losses(gates)) if len(gates) else None
        if best is None:
            return None
        gate = search.uncentred(search.optimised(gates[best]))
        self.shape_parameters += len(self._schedule)
        self._parents[leaf] = self._parents[len(self._splits) + 1] = len(self._splits)
        self._splits.append(leaf)
        self._gates = np.concatenate([self._gates, gate[None]])
        children = np.empty((3, len(leaves.weights)))
        divide(leaves.z, leaves.basis(leaf), gate, children[2], children[:2])
        return children[:2]

    def partition(self) -> TreePartition:
        return TreePartition(self._schedule, np.array(self._splits, np.int64), self._gates)
