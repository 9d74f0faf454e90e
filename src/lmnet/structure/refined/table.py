"""A block of rows as the kernels read it: chunks of 32 rows, each with a line for every function that a tree uses.

The lines are the target, the root of the weight, the residual, ones, the warped features, the features that have a
warp as they were before it, and then the products and curves.
"""

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import kernel
from lmnet.network.kernels.lanes import WIDTH
from lmnet.structure.refined.kernels import ONES, ROOT_WEIGHT, TARGET, Plan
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
    start = -memory.__array_interface__["data"][0] % (8 * width) // 8
    return memory[start : start + lines * width]


def lay_out(tree: Tree, sheet: Sheet, weights: Array, order: Indices) -> tuple[Plan, Array]:
    """The table holds the rows in the given order, and fills its last chunk with rows of no weight."""
    table, count = tree.parameters, tree.n_features
    form, first, second, curve = table["form"].copy(), table["first"], table["second"], table["curve"]
    starts = np.append(0, np.cumsum(np.bincount(form, minlength=tree.n_forms)))
    warped = np.flatnonzero(np.diff(starts[: count + 1]))
    derived, base = (second > 0) | (curve >= 0), ONES + 1 + count + len(warped)
    codes = (((curve + 1) * (count + 1) + second) * (count + 1) + first)[derived]
    _, example, position = np.unique(codes, return_index=True, return_inverse=True)
    row, extra, unwarped = first + ONES, table[derived][example], np.zeros(count, np.int64)
    row[derived], unwarped[warped] = base + position, np.arange(base - len(warped), base)
    paired = np.flatnonzero(extra["curve"] < 0)
    products = np.column_stack([base + paired, ONES + extra["first"][paired], ONES + extra["second"][paired]])
    by_form, height = np.argsort(form, kind="stable"), base + len(extra)
    plan = Plan(
        form, row, table["centre"].copy(), by_form, starts, tree.splits, tree.shares, products, unwarped, height
    )

    chunks = -(-len(order) // WIDTH)
    laid = aligned(chunks * height).reshape(chunks, height, WIDTH)
    sources = [(sheet.features, np.append(np.arange(count), warped), np.arange(ONES + 1, base))]
    for feature in set(extra["first"][len(paired) :].tolist()):
        own = np.flatnonzero((extra["first"] == feature) & (extra["curve"] >= 0))
        functions = extra["curve"][own]
        sources.append((sheet.curves(feature - 1, int(functions.max()) + 1), functions, base + own))
    target = sheet.y - sum(offsets.at(sheet.features) for offsets in tree.offsets)
    _gather(np.array([target, np.sqrt(weights)]), np.arange(2), np.array([TARGET, ROOT_WEIGHT]), order, laid)
    for source in sources:
        _gather(*source, order, laid)
    return plan, laid


@kernel
def _gather(source: Array, lines: Indices, places: Indices, order: Indices, table: Array) -> None:
    """These lines of the source go to those places of each chunk, with zeros beyond the last row."""
    for chunk in range(len(table)):
        rows = order[chunk * WIDTH : (chunk + 1) * WIDTH]
        for r in range(WIDTH):
            table[chunk, ONES, r] = 1.0
        for i in range(len(lines)):
            line, to = source[lines[i]], table[chunk, places[i]]
            for r in range(WIDTH):
                to[r] = line[np.uint64(rows[r])] if r < len(rows) else 0.0
