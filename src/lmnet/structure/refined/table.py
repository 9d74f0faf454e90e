"""A block of rows as the kernels read it: chunks of 32 rows, each with a line for every function that a tree uses.

The lines are the target, the root of the weight, the residual, ones, the warped features, the features that have a
warp as they were before it, and then the products and curves.
"""

from typing import Any

import numpy as np

from lmnet.estimation.rows import Block
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import brief, inner, kernel, reduction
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
    start = -_address(memory) % (8 * width) // 8
    return memory[start : start + lines * width]


@brief
def _address(memory: Array) -> int:
    return memory.ctypes.data


def lay_out(tree: Tree, sheet: Sheet, weights: Array, order: Indices) -> tuple[Plan, Array]:
    """The table holds the rows in the given order, and fills its last chunk with rows of no weight."""
    size, count = len(tree.parameters), tree.n_features
    (form, row, by_form), derived = np.empty((3, size), np.int64), np.empty((size, 4), np.int64)
    starts, unwarped, curves = (np.zeros(length, np.int64) for length in (tree.n_forms + 1, count, count))
    _sort_by_form(tree.parameters, form, by_form, starts)
    n_products, n_derived, height = _assign_lines(tree.parameters, starts, row, unwarped, derived, curves)
    products, centre = derived[:n_products, :3].copy(), tree.parameters["centre"].copy()
    plan = Plan(form, row, centre, by_form, starts, tree.splits, tree.shares, products, unwarped, height)

    chunks = -(-len(order) // WIDTH)
    table = aligned(chunks * height).reshape(chunks, height, WIDTH)
    target = sheet.y - sum(offsets.at(sheet.features) for offsets in tree.offsets) if tree.offsets else sheet.y
    _gather_features(np.ascontiguousarray(target), weights, sheet.features, unwarped, order, table)
    for feature, wanted in enumerate(curves.tolist()):
        if wanted:
            _gather_curves(sheet.curves(feature, wanted), feature, derived[n_products:n_derived], order, table)
    return plan, table


@brief
def _sort_by_form(parameters: Any, form: Indices, order: Indices, starts: Indices) -> None:
    """A stable counting sort. `starts` begins as zeros."""
    for p in range(len(form)):
        form[p] = parameters[p].form
        starts[form[p]] += 1
    for f in range(1, len(starts)):
        starts[f] += starts[f - 1]
    for p in range(len(form) - 1, -1, -1):
        starts[form[p]] -= 1
        order[starts[form[p]]] = p


@brief
def _assign_lines(
    parameters: Any, starts: Indices, row: Indices, unwarped: Indices, derived: Indices, curves: Indices
) -> tuple[int, int, int]:
    """Gives each parameter its line, and returns the numbers of products, of those and curves, and of all lines.

    `derived` takes the products, then the curves: the line, those of its two factors, and which curve it is.
    `curves` takes how many of each feature's are needed.
    """
    lines = len(unwarped) + 1
    base, codes, distinct, products = ONES + lines, derived[:, 0], 0, 0
    for feature in range(len(unwarped)):
        if starts[feature + 1] > starts[feature]:
            unwarped[feature] = base
            base += 1
    for p in range(len(row)):
        one = parameters[p]
        row[p] = code = ((one.curve + 1) * lines + one.second) * lines + one.first
        at = _place(codes[:distinct], code)
        if code >= lines and (at == distinct or codes[at] != code):
            for later in range(distinct, at, -1):
                codes[later] = codes[later - 1]
            codes[at] = code
            distinct += 1
    for p in range(len(row)):
        one = parameters[p]
        if row[p] < lines:
            row[p] += ONES
            continue
        at = _place(codes[:distinct], row[p])
        row[p], derived[at, 1], derived[at, 2], derived[at, 3] = (
            base + at,
            ONES + one.first,
            ONES + one.second,
            one.curve,
        )
        if one.curve >= 0:
            curves[one.first - 1] = max(curves[one.first - 1], one.curve + 1)
    for at in range(distinct):
        derived[at, 0] = base + at
        products += derived[at, 3] < 0
    return products, distinct, base + distinct


@inner
def _place(ascending: Indices, code: int) -> int:
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if ascending[middle] < code else (low, middle)
    return low


@kernel
def _gather_features(
    target: Array, weights: Array, features: Array, unwarped: Indices, order: Indices, table: Array
) -> None:
    for chunk in range(len(table)):
        rows, lines = order[chunk * WIDTH : (chunk + 1) * WIDTH], table[chunk]
        _gather(target, rows, lines[TARGET])
        _gather(weights, rows, lines[ROOT_WEIGHT])
        for r in range(WIDTH):
            lines[ROOT_WEIGHT, r], lines[ONES, r] = np.sqrt(lines[ROOT_WEIGHT, r]), 1.0
        for feature in range(len(features)):
            _gather(features[feature], rows, lines[ONES + 1 + feature])
            if unwarped[feature]:
                _gather(features[feature], rows, lines[unwarped[feature]])


@kernel
def _gather_curves(curves: Array, feature: int, derived: Indices, order: Indices, table: Array) -> None:
    for at in range(len(derived)):
        if derived[at, 1] == ONES + 1 + feature:
            for chunk in range(len(table)):
                _gather(
                    curves[derived[at, 3]], order[chunk * WIDTH : (chunk + 1) * WIDTH], table[chunk, derived[at, 0]]
                )


@reduction
def _gather(source: Array, rows: Indices, line: Array) -> None:
    """With zeros beyond the last row."""
    for r in range(WIDTH):
        line[r] = source[np.uint64(rows[r])] if r < len(rows) else 0.0
