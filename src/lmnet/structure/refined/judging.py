"""What each of many gates would gain in a leaf: its step by ridge regression, beyond what the leaf's model takes up."""

import numpy as np

from lmnet.estimation import blas
from lmnet.network.arrays import Array
from lmnet.network.kernels import lanes
from lmnet.network.kernels.compile import kernel, reduction
from lmnet.network.kernels.elementary import sigmoid
from lmnet.network.kernels.lanes import NARROW
from lmnet.structure.refined.table import aligned


def judged(
    along: Array, cuts: Array, steepness: Array, design: Array, share: Array, pull: Array, ridge: Array
) -> tuple[Array, Array]:
    """(leaves, gates, terms) and (leaves, gates): the steps, and their gains in squared error.

    `along` is (leaves, directions, rows), and each direction has several `cuts`. `design` is (leaves, terms, rows).
    `share` are the rows' weights, which add up to one, and `pull` is their product with the target.
    """
    (leaves, terms, rows), count = design.shape, cuts[0].size
    padded, sums = -(-(count + 1) // NARROW) * NARROW, terms * (terms + 3) // 2
    gates, products = np.zeros((2 * padded, rows)), np.empty((sums, rows))
    totals, matrix = aligned(2 * sums, padded), aligned((2 * terms + 1) ** 2, NARROW)
    found = np.empty((leaves, padded, terms + 1))
    given = map(np.ascontiguousarray, (along, cuts, steepness, design, share, pull, ridge))
    _judge(*given, gates, products, totals, matrix, found)
    return found[:, :count, :terms], found[:, :count, terms]


@reduction
def _centred_gate(along: Array, cut: float, steepness: float, share: Array, gate: Array, square: Array) -> None:
    mean = 0.0
    for r in range(len(along)):
        gate[r] = sigmoid(steepness * (along[r] - cut))
    for r in range(len(along)):
        mean += share[r] * gate[r]
    for r in range(len(along)):
        gate[r] -= mean
        square[r] = gate[r] * gate[r]


@reduction
def _products(design: Array, share: Array, pull: Array, out: Array) -> None:
    """For each term its weighted products with those up to it, and then with the target."""
    line = 0
    for i in range(len(design)):
        for j in range(i + 1):
            for r in range(len(share)):
                out[line + j, r] = design[i, r] * design[j, r] * share[r]
        for r in range(len(share)):
            out[line + i + 1, r] = design[i, r] * pull[r]
        line += i + 2


@reduction
def _equations(totals: Array, padded: int, group: int, ridge: Array, memory: Array) -> None:
    """For a gate in each lane, the lower triangle of the Gram matrix of the leaf's terms, the step's, and the target.

    `totals` has a row for each product: its sums with the gates, the last being all ones, then with their squares.
    """
    terms, size, groups = len(ridge), 2 * len(ridge) + 1, padded // NARROW
    gated, squared = lanes.narrow_lanes_in(totals, group), lanes.narrow_lanes_in(totals, groups + group)
    plain, matrix, line = lanes.pointer(totals, padded - 1), lanes.narrow_lanes_in(memory, 0), 0
    for i in range(terms):
        for j in range(i + 1):
            penalty = ridge[i] if i == j else 0.0
            matrix[i * size + j] = plain[2 * padded * line] + penalty
            matrix[(terms + i) * size + j] = matrix[(terms + j) * size + i] = gated[2 * groups * line]
            matrix[(terms + i) * size + terms + j] = squared[2 * groups * line] + penalty
            line += 1
        matrix[2 * terms * size + i] = plain[2 * padded * line]
        matrix[2 * terms * size + terms + i] = gated[2 * groups * line]
        line += 1


@reduction
def _solve(memory: Array, found: Array) -> None:
    """By elimination. The multipliers go above the diagonal, where the last column becomes the step and its gain."""
    terms, matrix = found.shape[1] - 1, lanes.narrow_lanes_in(memory, 0)
    size = 2 * terms + 1
    corner = size * size - 1
    for k in range(size - 1):
        if k <= terms:  # What the leaf's own terms explain is no gain.
            matrix[corner] = 0.0
        inverse = 1.0 / matrix[k * size + k]
        for i in range(k + 1, size):
            matrix[k * size + i] = matrix[i * size + k] * inverse
            factor = matrix[i * size + k]
            for j in range(k + 1, i + 1):
                matrix[i * size + j] -= factor * matrix[k * size + j]
    matrix[corner] = 0.0 - matrix[corner]
    for k in range(size - 1, terms - 1, -1):
        for j in range(k + 1, size - 1):
            matrix[k * size + size - 1] -= matrix[k * size + j] * matrix[j * size + size - 1]
        for lane in range(NARROW):
            found[lane, k - terms] = lanes.cells(matrix, k * size + size - 1)[lane]


@kernel
def _judge(
    along: Array,
    cuts: Array,
    steepness: Array,
    design: Array,
    share: Array,
    pull: Array,
    ridge: Array,
    gates: Array,
    products: Array,
    totals: Array,
    matrix: Array,
    found: Array,
) -> None:
    padded, rows, each = len(gates) // 2, gates.shape[1], cuts.shape[2]
    for r in range(rows):  # A gate of ones gives the sums of the leaf's own model.
        gates[padded - 1, r] = 1.0
    for leaf in range(len(along)):
        for g in range(cuts.shape[1] * each):
            at = leaf, g // each, g % each
            _centred_gate(along[leaf, g // each], cuts[at], steepness[at], share[leaf], gates[g], gates[padded + g])
        _products(design[leaf], share[leaf], pull[leaf], products)
        blas.dots(products, gates, totals)
        for group in range(padded // NARROW):
            _equations(totals, padded, group, ridge[leaf], matrix)
            _solve(matrix, found[leaf, group * NARROW :])
