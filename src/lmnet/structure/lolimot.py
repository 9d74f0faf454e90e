"""LOLIMOT: halve the worst box along its best axis. Validities are normalised Gaussians on the boxes."""

import math

import numpy as np

from lmnet.network import GaussianPartition, Growth
from lmnet.network.arrays import Array
from lmnet.structure.forms import WIDTH, Prior
from lmnet.structure.learning import Learner, Recipe
from lmnet.structure.leaves import Leaves, Region, grow_leaves
from lmnet.structure.split_kernels import halve, try_halves
from lmnet.structure.task import Task

PATIENCE = 7


def grow_lolimot(task: Task, recipe: Recipe) -> Growth:
    prior = recipe.start(task)
    boxes, learner = Boxes(task, prior, recipe.smoothness), Learner(task, recipe, prior.own)
    # AICc does not count the choice of an axis, and the best of many gains about this much from noise alone.
    least_gain = 1 + math.log(len(task.schedule) or 1)
    return grow_leaves(boxes, learner, patience=PATIENCE, least_gain=least_gain)


class Boxes:
    shape_parameters = 0

    def __init__(self, task: Task, prior: Prior, smoothness: float) -> None:
        self._schedule, self._bounds = task.schedule, prior.bounds(task)
        self._spread = 2 * WIDTH * smoothness
        # For each leaf, a row of centres and one of half widths.
        self._boxes = np.array([[0.5, 0.5], [-0.5, 0.5]]) @ prior.boxes

    def partition(self) -> GaussianPartition:
        metrics = (1 / self._spread) / self._boxes[:, 1]
        return GaussianPartition(self._schedule, self._boxes[:, 0], metrics, bounds=self._bounds)

    def needs(self, leaves: Leaves) -> Array:
        return leaves.local_errors()

    def split(self, leaf: int, region: Region, leaves: Leaves) -> Array | None:
        box, sharpness, axes = self._boxes[leaf], 0.5 / self._spread**2, region.promising_axes()
        losses, z = np.empty(len(axes)), region.z[1:].take(axes, axis=0)
        try_halves(region.design, z, *region[2:], box.take(axes, axis=1), sharpness, losses)
        best = region.best(losses)
        if best is None:
            return None
        axis, children = axes[best], np.empty((2, len(leaves.weights)))
        centre, half = box[:, axis].tolist()
        halve(leaves.z[1 + axis], leaves.bases[leaf], centre, half, sharpness, children)
        self._boxes = np.concatenate([self._boxes, box[None]])
        for child, side in ((leaf, -1), (-1, 1)):
            self._boxes[child, 0, axis], self._boxes[child, 1, axis] = centre + side * half / 2, half / 2
        return children
