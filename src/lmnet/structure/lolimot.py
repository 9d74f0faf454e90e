"""LOLIMOT: halve the worst box along its best axis. Validities are normalised Gaussians on the boxes."""

import numpy as np

from lmnet.network import GaussianPartition, Growth
from lmnet.network.arrays import Array
from lmnet.structure.leaves import Leaves, checked_smoothness, split_worst
from lmnet.structure.split_kernels import halve, try_halves
from lmnet.structure.stages import checked_terms, grow_from, search_rows
from lmnet.structure.task import Task

# A Gaussian's standard deviation, as a share of its box's width.
WIDTH = 0.4
PATIENCE = 6


def grow_lolimot(task: Task, local: str = "linear", smoothness: float = 1.0) -> Growth:
    terms, boxes = checked_terms(task, local), Boxes(task, checked_smoothness(smoothness))
    leaves = Leaves(search_rows(task), task.schedule, terms)
    return grow_from(split_worst(leaves, boxes), task, terms, patience=PATIENCE)


class Boxes:
    shape_parameters = 0

    def __init__(self, task: Task, smoothness: float) -> None:
        self._schedule, self._bounds = task.schedule, task.bounds()
        self._spread = 2 * WIDTH * smoothness
        # For each leaf, a row of centres and one of half widths.
        self._boxes = (np.array([[0.5, 0.5], [-0.5, 0.5]]) @ self._bounds)[None]

    def split(self, leaf: int, leaves: Leaves) -> Array | None:
        region, box, sharpness = leaves.region(leaf), self._boxes[leaf], 0.5 / self._spread**2
        if not region.design.size:
            return None
        axes = region.promising_axes()
        losses = np.empty(len(axes))
        design, z, *rest = region
        try_halves(design, region.z[1:].take(axes, axis=0), *rest, box.take(axes, axis=1), sharpness, losses)
        best = region.best(losses)
        if best is None:
            return None
        axis, children = axes[best], np.empty((2, len(leaves.weights)))
        centre, half = box[:, axis].tolist()
        halve(leaves.z[1 + axis], leaves.basis(leaf), centre, half, sharpness, children)
        self._boxes = np.concatenate([self._boxes, box[None]])
        self._boxes[leaf, :, axis], self._boxes[-1, :, axis] = (
            (centre - half / 2, half / 2),
            (centre + half / 2, half / 2),
        )
        return children

    def partition(self) -> GaussianPartition:
        metrics = (1 / self._spread) / self._boxes[:, 1]
        return GaussianPartition(self._schedule, self._boxes[:, 0], metrics, bounds=self._bounds)
