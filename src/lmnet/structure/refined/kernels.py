"""A tree's residuals, gradient and Jacobian, on one tile of rows at a time. `tree.Tree` explains forms and rows."""

from typing import Any

import numpy as np

from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels.compile import inner, kernel, reduction
from lmnet.network.kernels.elementary import sigmoid


@reduction
def _moment(a: Array, b: Array, centre: float, c: Array) -> float:
    total = 0.0
    for r in range(len(a)):
        total += a[r] * (b[r] - centre) * c[r]
    return total


@reduction
def _column(a: Array, b: Array, centre: float, c: Array, out: Array) -> float:
    total = 0.0
    for r in range(len(a)):
        entry = a[r] * (b[r] - centre) * c[r]
        out[r] = entry
        total += entry * entry
    return total


@inner
def _add(to: Array, weight: float, row: Array, centre: float) -> None:
    for r in range(len(to)):
        to[r] += weight * (row[r] - centre)


@inner
def _evaluate_forms(plan: Any, values: Array, table: Array, forms: Array) -> None:
    features, width = len(plan.warped), table.shape[1]
    for form in range(len(forms)):
        for r in range(width):
            forms[form, r] = 0.0
    for j in range(features):
        for r in range(width):
            table[1 + j, r] = table[1 + features + j, r]
    for p in range(len(values)):
        if plan.form[p] < features:
            _add(table[1 + plan.form[p]], values[p], table[plan.row[p]], 0.0)
    for row in range(len(plan.factors)):
        if plan.factors[row, 1]:
            product, a, b = table[row], table[plan.factors[row, 0]], table[plan.factors[row, 1]]
            for r in range(width):
                product[r] = a[r] * b[r]
    for p in range(len(values)):
        if plan.form[p] >= features:
            _add(forms[plan.form[p]], values[p], table[plan.row[p]], plan.centre[p])


@inner
def _blend(plan: Any, forms: Array, validity: Array, below: Array) -> None:
    """Leaves the output in below[0], and in place of each node's forms the output's derivative by them."""
    root, width = len(plan.warped), forms.shape[1]
    for r in range(width):
        validity[0, r] = 1.0
    for k in range(len(plan.splits)):
        gate, old, new = forms[root + 2 + 2 * k], validity[plan.splits[k]], validity[k + 1]
        for r in range(width):
            gate[r] = sigmoid(gate[r])
        for r in range(width):
            new[r] = old[r] * gate[r]
            old[r] -= new[r]
    # below[regime] is what the splits under a node add to the output there. Each step back undoes one split.
    for k in range(len(below)):
        for r in range(width):
            below[k, r] = 0.0
    for k in range(len(plan.splits) - 1, -1, -1):
        step, gate, share = forms[root + 1 + 2 * k], forms[root + 2 + 2 * k], plan.shares[k]
        old, new, low, high = validity[plan.splits[k]], validity[k + 1], below[plan.splits[k]], below[k + 1]
        for r in range(width):
            old[r] += new[r]
        for r in range(width):
            high[r] += step[r] - low[r]
            low[r] += gate[r] * high[r] - share * step[r]
        for r in range(width):
            step[r] = old[r] * (gate[r] - share)
            gate[r] *= old[r] * (1.0 - gate[r]) * high[r]
    for r in range(width):
        below[0, r] += forms[root, r]
        forms[root, r] = 1.0


@inner
def _pull_on_warps(plan: Any, values: Array, table: Array, forms: Array) -> None:
    for p in range(len(values)):
        for side in range(2):
            feature = plan.factors[plan.row[p], side] - 1
            if feature >= 0 and plan.warped[feature]:
                pull, other = forms[feature], table[plan.factors[plan.row[p], 1 - side]]
                source, value = forms[plan.form[p]], values[p]
                for r in range(len(pull)):
                    pull[r] += value * source[r] * other[r]


@kernel
def sweep(plan: Any, values: Array, tiles: Any, first: int, last: int, work: Any, gradient: Array) -> float:
    """Writes the residuals, adds to Jᵀe and returns eᵀe. The last tile's derivatives stay in `work.forms`."""
    loss = 0.0
    for tile in range(first, last):
        table, residuals = tiles.table[tile], tiles.residuals[tile]
        _evaluate_forms(plan, values, table, work.forms)
        _blend(plan, work.forms, work.validity, work.below)
        _pull_on_warps(plan, values, table, work.forms)
        weighted = work.below[0]
        for r in range(len(weighted)):
            residuals[r] = tiles.y[tile, r] - weighted[r]
            weighted[r] = residuals[r] * tiles.roots[tile, r] ** 2
        loss += _moment(weighted, residuals, 0.0, table[0])
        for p in range(len(values)):
            gradient[p] += _moment(work.forms[plan.form[p]], table[plan.row[p]], plan.centre[p], weighted)
    return loss


@kernel
def jacobian(plan: Any, table: Array, roots: Array, forms: Array, negligible: Array, out: Array, kept: Indices) -> int:
    """After `sweep` on the same tile: the derivatives whose sum of squares is not negligible, and their number."""
    count = 0
    for p in range(len(negligible)):
        kept[count] = p
        count += _column(forms[plan.form[p]], table[plan.row[p]], plan.centre[p], roots, out[count]) > negligible[p]
    return count


@kernel
def scatter(part: Array, kept: Indices, total: Array) -> None:
    """Adds the lower triangle of a part's rows and columns to those of the total."""
    for i in range(len(part)):
        source, to = part[i], total[kept[i]]
        for j in range(i + 1):
            to[np.uint64(kept[j])] += source[j]
