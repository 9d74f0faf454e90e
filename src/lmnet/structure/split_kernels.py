"""Kernels that try splits of one leaf, on the rows where that leaf matters.

`region` holds a row for each of the names below, and `pair` is scratch for the two children's Gram matrices.
"""

import numpy as np

from lmnet.estimation import blas
from lmnet.estimation.kernels import combine, dot, factorise, gram, substitute
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, kernel, reduction
from lmnet.network.kernels.elementary import exp, sigmoid

# Given: the rows' weights, the leaf's basis function, and the other leaves' summed basis functions and outputs.
WEIGHT, BASIS, OTHERS, OTHERS_OUTPUT = range(4)
# Worked out: two rows each for the children's basis functions and local models, then single rows.
CHILDREN, FITTED, SCALE, GATE, RESIDUAL, SPARE, REGION_ROWS = 4, 6, 8, 9, 10, 11, 12
_FAINT = 1e-130


@reduction
def fit_children(design: Array, region: Array, ridge: float, pair: Array) -> float:
    """The network's squared error with both children fitted, or infinity if one has too few rows for its terms."""
    terms, rows = len(design) - 1, design.shape[1]
    for r in range(rows):
        region[SCALE, r] = 1.0 / (region[OTHERS, r] + region[CHILDREN, r] + region[CHILDREN + 1, r])
        region[RESIDUAL, r] = design[terms, r] - region[SCALE, r] * region[OTHERS_OUTPUT, r]
    for child in range(2):
        for r in range(rows):
            region[SPARE, r] = region[WEIGHT, r] * region[CHILDREN + child, r] * region[SCALE, r]
        gram(design, region[SPARE], pair[child])
        if not pair[child, 0, 0] > terms + 1e-6:
            return np.inf
        factorise(pair[child], ridge)
        substitute(pair[child], pair[child, terms], child >= 0)
        combine(design, pair[child, terms], terms, region[FITTED + child])
        for r in range(rows):
            region[RESIDUAL, r] -= region[SCALE, r] * region[CHILDREN + child, r] * region[FITTED + child, r]
    return dot(region[WEIGHT], region[RESIDUAL], region[RESIDUAL])


@brief
def halve(z: Array, basis: Array, centre: float, half_width: float, sharpness: float, children: Array) -> None:
    """The Gaussians of a box's two halves along z, from the box's own: `exp(−sharpness · t²)` with t from −1 to 1."""
    per_unit = 1.0 / half_width
    for child in range(2):
        side = 1.0 - 2.0 * child
        for r in range(len(z)):
            t = (z[r] - centre) * per_unit
            value = basis[r] * exp(sharpness * (t * t - (2.0 * t + side) * (2.0 * t + side)))
            children[child, r] = value if value > _FAINT else _FAINT


@kernel
def try_halves(
    design: Array, z: Array, region: Array, ridge: float, pair: Array, boxes: Array, sharpness: float, losses: Array
) -> None:
    """The loss after halving along each row of z. `boxes` holds a row of centres and one of half widths."""
    for axis in range(len(z)):
        halve(z[axis], region[BASIS], boxes[0, axis], boxes[1, axis], sharpness, region[CHILDREN:FITTED])
        losses[axis] = fit_children(design, region, ridge, pair)


@brief
def divide(z: Array, basis: Array, gate: Array, share: Array, children: Array) -> None:
    """A validity's two parts either side of a sigmoid gate. The first row of z is all ones."""
    combine(z, gate, len(gate), share)
    for r in range(len(share)):
        share[r] = sigmoid(share[r])
    for child in range(2):
        for r in range(len(share)):
            children[child, r] = basis[r] * (share[r] if child else 1.0 - share[r]) + _FAINT


@kernel
def try_gates(design: Array, z: Array, region: Array, ridge: float, pair: Array, gates: Array, losses: Array) -> None:
    for index in range(len(gates)):
        divide(z, region[BASIS], gates[index], region[GATE], region[CHILDREN:FITTED])
        losses[index] = fit_children(design, region, ridge, pair)


@kernel
def linearise_gate(
    design: Array, z: Array, region: Array, pair: Array, slopes: Array, lines: Array, moves: Array, out: Array
) -> None:
    """After `try_gates`: the Gram matrix of the output's derivatives by the last gate, and of the residual.

    The children are fitted anew for every gate, so the derivatives include how their coefficients move.
    `slopes` is scratch with a row more than z. `lines` is like z, and `moves` has an entry for each row of z and term.
    """
    terms, rows, count = len(design) - 1, design.shape[1], len(z)
    change, pull = region[SCALE], region[SPARE]
    for r in range(rows):
        change[r] = region[CHILDREN, r] * region[GATE, r]
    for j in range(len(z)):
        for r in range(rows):
            slopes[j, r] = change[r] * z[j, r] * (region[FITTED + 1, r] - region[FITTED, r])
    for child in range(2):
        for r in range(rows):
            pull[r] = (
                (2.0 * child - 1.0) * region[WEIGHT, r] * change[r] * (design[terms, r] - region[FITTED + child, r])
            )
        for j in range(count):
            for r in range(rows):
                lines[j, r] = pull[r] * z[j, r]
        blas.dots(lines, design[:terms], moves)
        for j in range(count):
            substitute(pair[child], moves[j], child >= 0)
        blas.product(moves, design[:terms], lines)
        for j in range(count):
            for r in range(rows):
                slopes[j, r] += region[CHILDREN + child, r] * lines[j, r]
    for r in range(rows):
        slopes[count, r] = region[RESIDUAL, r]
    gram(slopes, region[WEIGHT], out)
