"""A block of rows as the kernels read it: chunks of 32 rows, each with a line for every function that a tree uses.

The lines are the target, the root of the weight, the residual, ones, the warped features, the features that have a
warp as they were before it, and then the products and curves.
"""

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import brief, kernel, reduction
from lmnet.network.kernels.lanes import WIDTH
from lmnet.structure.refined import kernels as at
from lmnet.structure.refined.lines import plan_of
from lmnet.structure.refined.space import Space
from lmnet.structure.refined.tree import Tree


class Sheet:
    """A block's standardised features, and those functions of them that have been asked for."""

    def __init__(self, block: Block, space: Space, ahead: int = 0) -> None:
        """Of a feature's curves, at least `ahead` are worked out at once, for trees that are yet to come."""
        self.y, self.space, self._ahead = block.y, space, ahead
        self.features = np.ascontiguousarray(space.standardised(block.features))
        self._curves: dict[int, Array] = {}

    def curves(self, feature: int, count: int) -> Array:
        """At least so many of the feature's first curves."""
        if len(self._curves.get(feature, ())) < count:
            curves = self.space.curves(feature)
            wanted = np.arange(min(curves.count, max(self._ahead, count)))
            self._curves[feature] = curves.at(self.features[feature], wanted)
        return self._curves[feature]


def aligned(lines: int, width: int = WIDTH) -> Array:
    """Room for this many lines, at an address that `lanes.lanes_in` leaves as it is."""
    memory = np.empty((lines + 1) * width)
    start = -_address(memory) % (8 * width) // 8
    return memory[start : start + lines * width]


@brief
def _address(memory: Array) -> int:
    return memory.ctypes.data


def lay_out(tree: Tree, sheet: Sheet, weights: Array, order: Indices) -> tuple[at.Plan, Array]:
    """The table holds the rows in the given order, and fills its last chunk with rows of no weight."""
    plan, curves, needed = plan_of(tree)
    chunks = -(-len(order) // WIDTH)
    table = aligned(chunks * plan.height).reshape(chunks, plan.height, WIDTH)
    target = sheet.y - sum(offsets.at(sheet.features) for offsets in tree.offsets)
    _gather_features(target, weights, sheet.features, plan.unwarped, order, table)
    for feature, wanted in enumerate(needed.tolist()):
        if wanted:
            _gather_curves(sheet.curves(feature, wanted), feature, curves, order, table)
    return plan, table


@kernel
def _gather_features(
    target: Array, weights: Array, features: Array, unwarped: Indices, order: Indices, table: Array
) -> None:
    for chunk in range(len(table)):
        rows, lines = order[chunk * WIDTH : (chunk + 1) * WIDTH], table[chunk]
        _gather(target, rows, lines[at.TARGET])
        _gather(weights, rows, lines[at.ROOT_WEIGHT])
        for r in range(WIDTH):
            lines[at.ROOT_WEIGHT, r], lines[at.ONES, r] = np.sqrt(lines[at.ROOT_WEIGHT, r]), 1.0
        for feature in range(len(features)):
            _gather(features[feature], rows, lines[at.ONES + 1 + feature])
            if unwarped[feature]:
                _gather(features[feature], rows, lines[unwarped[feature]])


@kernel
def _gather_curves(curves: Array, feature: int, wanted: Indices, order: Indices, table: Array) -> None:
    """Those of the `wanted` lines that are among this feature's curves."""
    for i in range(len(wanted)):
        if wanted[i, 1] == at.ONES + 1 + feature:
            for chunk in range(len(table)):
                _gather(curves[wanted[i, 3]], order[chunk * WIDTH : (chunk + 1) * WIDTH], table[chunk, wanted[i, 0]])


@reduction
def _gather(source: Array, rows: Indices, line: Array) -> None:
    """With zeros beyond the last row."""
    for r in range(WIDTH):
        line[r] = source[np.uint64(rows[r])] if r < len(rows) else 0.0
