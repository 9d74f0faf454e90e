"""A tree's residuals, gradient and Jacobian, on chunks of 32 rows. `tree.py` explains forms and `table.py` rows."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.estimation import blas
from lmnet.estimation.quasi_newton import advance
from lmnet.network.arrays import Array, Indices
from lmnet.network.kernels import lanes, stages
from lmnet.network.kernels.compile import inner, kernel
from lmnet.network.kernels.elementary import GATE_LIMIT

TARGET, ROOT_WEIGHT, RESIDUAL, ONES = range(4)


class Plan(NamedTuple):
    form: Indices  # For each parameter, as are `row` and `centre`.
    row: Indices
    centre: Array
    order: Indices  # The parameters, form by form.
    starts: Indices  # Where each form begins in that order.
    splits: Indices
    shares: Array
    products: Indices  # A line, and the two that it multiplies.
    unwarped: Indices  # Each feature's line before its warp, or 0.
    height: int


@inner
def _form(plan: Any, values: Array, form: int, rows: Any) -> Any:
    starts, order, row = lanes.pointer(plan.starts, 0), lanes.pointer(plan.order, 0), lanes.pointer(plan.row, 0)
    value, centre = lanes.pointer(values, 0), lanes.pointer(plan.centre, 0)
    total, constant = 0.0, 0.0
    for i in range(starts[form], starts[form + 1]):
        p = order[i]
        total += value[p] * rows[row[p]]
        constant += value[p] * centre[p]
    return total - constant


@stages.spliced
def _blend(plan: Any, forms: Any, validity: Any, below: Any) -> Any:
    """The output. In place of each split's two forms it leaves the output's derivatives by them."""
    root, splits = len(plan.unwarped), lanes.pointer(plan.splits, 0)
    validity[0], below[0] = 1.0, 0.0
    for k in range(len(plan.splits)):
        gate = 1.0 / (1.0 + stages._exp(stages._clip(0.0 - forms[root + 2 + 2 * k], -GATE_LIMIT, GATE_LIMIT)))
        forms[root + 2 + 2 * k], validity[k + 1], below[k + 1] = gate, validity[splits[k]] * gate, 0.0
        validity[splits[k]] -= validity[k + 1]
    # below[regime] is what the splits under a node add to the output there. Each step back undoes one split.
    for k in range(len(plan.splits) - 1, -1, -1):
        old, step, gate, share = splits[k], forms[root + 1 + 2 * k], forms[root + 2 + 2 * k], plan.shares[k]
        parent, jump = validity[old] + validity[k + 1], below[k + 1] + step - below[old]
        validity[old] = parent
        below[old] += gate * jump - share * step
        forms[root + 1 + 2 * k], forms[root + 2 + 2 * k] = parent * (gate - share), parent * gate * (1.0 - gate) * jump
    output = below[0] + forms[root]
    forms[root] = 1.0
    return output


@stages.spliced
def _pull_on_warps(plan: Any, values: Array, rows: Any, forms: Any, pulls: Any) -> None:
    root, row, form = len(plan.unwarped), lanes.pointer(plan.row, 0), lanes.pointer(plan.form, 0)
    for r in range(plan.height):
        pulls[r] = 0.0
    for p in range(len(values)):
        if form[p] >= root:
            pulls[row[p]] += values[p] * forms[form[p]]
    for i in range(len(plan.products)):
        product, a, b = plan.products[i, 0], plan.products[i, 1], plan.products[i, 2]
        pulls[a] += pulls[product] * rows[b]
        pulls[b] += pulls[product] * rows[a]
    for j in range(root):
        forms[j] = pulls[ONES + 1 + j]


@kernel
def sweep(plan: Any, values: Array, table: Array, first: int, last: int, work: Array, keep: int, slope: Array) -> float:
    """Writes the residuals, adds Jᵀe to `slope` and returns eᵀe. With `keep`, derivatives by forms stay in `work`."""
    root, n_forms, leaves = len(plan.unwarped), len(plan.starts) - 1, len(plan.splits) + 1
    validity, below, pulls = lanes.lanes_in(work, 0), lanes.lanes_in(work, leaves), lanes.lanes_in(work, 2 * leaves)
    row, form, centre = lanes.pointer(plan.row, 0), lanes.pointer(plan.form, 0), lanes.pointer(plan.centre, 0)
    loss, gradient = 0.0, lanes.pointer(slope, 0)
    for chunk in range(first, last):
        rows = lanes.lanes_in(table, chunk * plan.height)
        forms = lanes.lanes_in(work, 2 * leaves + plan.height + keep * (chunk - first) * n_forms)
        for f in range(n_forms):
            if f == root:
                for i in range(len(plan.products)):
                    rows[plan.products[i, 0]] = rows[plan.products[i, 1]] * rows[plan.products[i, 2]]
            forms[f] = _form(plan, values, f, rows)
            if f < root and plan.unwarped[f]:
                rows[ONES + 1 + f] = rows[plan.unwarped[f]] + forms[f]
        rows[RESIDUAL] = rows[TARGET] - _blend(plan, forms, validity, below)
        if plan.starts[root]:
            _pull_on_warps(plan, values, rows, forms, pulls)
        weighted = rows[RESIDUAL] * rows[ROOT_WEIGHT]
        loss += lanes.total(weighted * weighted)
        for f in range(n_forms):
            forms[f] *= rows[ROOT_WEIGHT]
        for p in range(len(values)):
            gradient[p] += lanes.total(forms[form[p]] * weighted * (rows[row[p]] - centre[p]))
    return loss


@kernel
def jacobian(
    plan: Any, table: Array, first: int, last: int, work: Array, least: Array, out: Array, kept: Indices
) -> int:
    """After `sweep` with `keep`: the derivatives whose squares add up to more than `least`, and their number."""
    count, n_forms, chunks = 0, len(plan.starts) - 1, last - first
    forms = lanes.lanes_in(work, 2 * len(plan.splits) + 2 + plan.height)
    rows, columns = lanes.lanes_in(table, first * plan.height), lanes.lanes_in(out, 0)
    for p in range(len(least)):
        squares, form, row, centre = 0.0, plan.form[p], plan.row[p], plan.centre[p]
        for c in range(chunks):
            entry = forms[c * n_forms + form] * (rows[c * plan.height + row] - centre)
            columns[count * chunks + c] = entry
            squares += entry * entry
        kept[count] = p
        count += lanes.total(squares) > least[p]
    return count


@kernel
def linearise(
    plan: Any,
    values: Array,
    table: Array,
    tiles: Indices,
    least: Array,
    work: Array,
    columns: Array,
    kept: Indices,
    part: Array,
    curvature: Array,
    slope: Array,
) -> float:
    """Adds Jᵀe and the lower triangle of JᵀJ, one run of chunks at a time, and returns eᵀe."""
    loss = 0.0
    for tile in range(len(tiles)):
        first, last = tiles[tile, 0], tiles[tile, 1]
        loss += sweep(plan, values, table, first, last, work, np.int64(1), slope)
        used, rows = jacobian(plan, table, first, last, work, least, columns, kept), (last - first) * lanes.WIDTH
        blas.dsyrk((blas.UPPER, blas.TRANSPOSED, used, rows, 1.0, columns, rows, 0.0, part, max(used, 1)))
        for i in range(used):
            source, to = lanes.pointer(part, i * used), lanes.pointer(curvature, kept[i] * len(curvature))
            for j in range(i + 1):
                to[kept[j]] += source[j]
    return loss


@kernel
def follow(search: Any, plan: Any, table: Array, work: Array, slope: Array, loss: float) -> None:
    """As `quasi_newton.follow`, from Jᵀe and the loss at the start."""
    while advance(search, slope, loss):
        for p in range(len(slope)):
            slope[p] = 0.0
        loss = sweep(plan, search.trial, table, np.int64(0), len(table), work, np.int64(0), slope)
