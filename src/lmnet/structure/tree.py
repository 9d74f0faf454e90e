"""A growing tree of sigmoid gates. HILOMOT and LHM differ in how they find a leaf's gate."""

import numpy as np

from lmnet.errors import DataError
from lmnet.network import TreePartition
from lmnet.network.arrays import Array, Indices
from lmnet.structure.forms import Prior
from lmnet.structure.gates import GateSearch
from lmnet.structure.leaves import Leaves, Region
from lmnet.structure.split_kernels import divide
from lmnet.structure.task import Task

# The steepness of a gate between given regimes, over the width of the narrower one.
_GIVEN_STEEPNESS = 20.0


class Tree:
    def __init__(self, task: Task, prior: Prior, smoothness: float) -> None:
        self.schedule, self.smoothness, self.axes = task.schedule, smoothness, np.eye(len(task.schedule))
        self.shape_parameters = 0
        self._splits: list[int] = []
        self._gates = np.zeros((0, len(task.schedule) + 1))
        self._parents: dict[int, int] = {}
        # The leaf that each given regime became.
        self.leaf_of = self._start_from(prior.boxes)
        self.own = {self.leaf_of[regime]: form for regime, form in prior.own.items()}

    def partition(self) -> TreePartition:
        return TreePartition(self.schedule, np.array(self._splits, np.int64), self._gates)

    def needs(self, leaves: Leaves) -> Array:
        return leaves.local_errors()

    def find_gate(self, leaf: int, search: GateSearch) -> Array | None:
        raise NotImplementedError

    def directions(self, leaf: int, region: Region) -> Array:
        """The axes, and the direction of the gate that made the leaf."""
        directions = self.axes[region.promising_axes()]
        if leaf not in self._parents:
            return directions
        inherited = self._gates[self._parents[leaf], 1:]
        return np.concatenate([directions, [inherited / np.sqrt(inherited @ inherited)]])

    def split(self, leaf: int, region: Region, leaves: Leaves) -> Array | None:
        search = GateSearch(region)
        gate = self.find_gate(leaf, search)
        if gate is None:
            return None
        self._add(leaf, search.uncentred(gate))
        children = np.empty((3, len(leaves.weights)))
        divide(leaves.z, leaves.bases[leaf], self._gates[-1].copy(), children[2], children[:2])
        return children[:2]

    def _add(self, leaf: int, gate: Array) -> None:
        self._parents[leaf] = self._parents[len(self._splits) + 1] = len(self._splits)
        self._splits.append(leaf)
        self._gates = np.concatenate([self._gates, gate[None]])

    def _start_from(self, boxes: Array) -> dict[int, int]:
        """Cuts between the boxes until each leaf holds one, in their own order wherever a tree allows that."""
        leaves: list[Indices] = [np.arange(len(boxes))]
        while len(leaves) < len(boxes):
            cuts = [(cut, leaf) for leaf, held in enumerate(leaves) for cut in _cuts(boxes, held)]
            if not cuts:
                raise DataError("regimes: a tree needs regimes that do not overlap, and that straight cuts can part.")
            (staying, leaving, gate), leaf = min(cuts, key=lambda entry: entry[0][1][0])
            leaves[leaf] = staying
            leaves.append(leaving)
            self._add(leaf, gate / self.smoothness)
        return {int(held[0]): leaf for leaf, held in enumerate(leaves)}


def _cuts(boxes: Array, held: Indices) -> list[tuple[Indices, Indices, Array]]:
    """Each axis-orthogonal gate that passes through none of the held boxes, with those behind it and ahead of it."""
    cuts = []
    for axis, (low, high) in enumerate(boxes[held].T):
        for edge in np.unique(high):
            above = low >= edge - 1e-12
            if above.any() and (above | (high <= edge + 1e-12)).all():
                width = min(edge - low[~above].max(), high[above].min() - edge)
                gate = np.zeros(boxes.shape[2] + 1)
                gate[0], gate[1 + axis] = -(edge + low[above].min()) / 2, 1.0
                leaving = above != above[0]
                cuts.append((held[~leaving], held[leaving], gate * (-1 if above[0] else 1) * _GIVEN_STEEPNESS / width))
    return cuts
