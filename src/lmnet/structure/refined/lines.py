"""Which line of a table each of a tree's parameters reads. `table.py` explains the lines."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Indices
from lmnet.network.kernels.compile import brief, inner
from lmnet.structure.refined import kernels
from lmnet.structure.refined.tree import Tree


def plan_of(tree: Tree) -> tuple[kernels.Plan, Indices, Indices]:
    """The plan, the curves' rows of `_assign_lines`'s `derived`, and how many of each feature's curves are needed."""
    size, count = len(tree.parameters), tree.n_features
    (form, row, order), derived = np.empty((3, size), np.int64), np.empty((size, 4), np.int64)
    starts, unwarped, needed = (np.zeros(length, np.int64) for length in (tree.n_forms + 1, count, count))
    _sort_by_form(tree.parameters, form, order, starts)
    n_products, n_derived, height = _assign_lines(tree.parameters, starts, row, unwarped, derived, needed)
    products, centre = derived[:n_products, :3].copy(), tree.parameters["centre"].copy()
    plan = kernels.Plan(form, row, centre, order, starts, tree.splits, tree.shares, products, unwarped, height)
    return plan, derived[n_products:n_derived], needed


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
    parameters: Any, starts: Indices, row: Indices, unwarped: Indices, derived: Indices, needed: Indices
) -> tuple[int, int, int]:
    """Gives each parameter its line, and returns the numbers of products, of those and curves, and of all lines.

    `derived` takes the products, then the curves: the line, those of its two factors or its feature, and which curve.
    """
    lines = len(unwarped) + 1
    base, codes, distinct, products = kernels.ONES + lines, derived[:, 0], 0, 0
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
            row[p] += kernels.ONES
            continue
        at = _place(codes[:distinct], row[p])
        row[p], derived[at, 1], derived[at, 2], derived[at, 3] = (
            base + at,
            kernels.ONES + one.first,
            kernels.ONES + one.second,
            one.curve,
        )
        if one.curve >= 0:
            needed[one.first - 1] = max(needed[one.first - 1], one.curve + 1)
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
