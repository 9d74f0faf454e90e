"""Kernels that keep the sums over all leaves, on all rows of the search.

`parts` holds each leaf's basis function, and that times its local model. `given` has the first rows of a region in
`split_kernels`. `state` has a row for each of the names below.
"""

from lmnet.estimation import blas
from lmnet.estimation.kernels import combine, dot
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, kernel
from lmnet.structure import split_kernels as at

# The sums of both parts over the leaves, the network's error, and its weighted square over `TOTAL`.
TOTAL, OUTPUT, ERROR, ERROR_SHARE, STATE_ROWS = range(5)


@brief
def normalise(given: Array, bases: Array, state: Array, validity: Array) -> None:
    """New leaves with these basis functions join the others."""
    for r in range(state.shape[1]):
        state[TOTAL, r], state[OUTPUT, r] = given[at.OTHERS, r], given[at.OTHERS_OUTPUT, r]
    for new in range(len(bases)):
        for r in range(state.shape[1]):
            state[TOTAL, r] += bases[new, r]
    for new in range(len(bases)):
        for r in range(state.shape[1]):
            validity[new, r] = bases[new, r] / state[TOTAL, r]


@kernel
def add_leaf(design: Array, coefficients: Array, basis: Array, part: Array, state: Array) -> None:
    """After `normalise`, for each new leaf."""
    combine(design, coefficients, len(coefficients), part[1])
    for r in range(len(basis)):
        part[0, r] = basis[r]
        part[1, r] *= basis[r]
        state[OUTPUT, r] += part[1, r]


@brief
def squared_error(y: Array, given: Array, state: Array) -> float:
    """Once the new leaves are added. It leaves the errors for `local_errors`."""
    for r in range(len(y)):
        state[ERROR, r] = y[r] - state[OUTPUT, r] / state[TOTAL, r]
        state[ERROR_SHARE, r] = given[at.WEIGHT, r] * state[ERROR, r] * state[ERROR, r] / state[TOTAL, r]
    return dot(given[at.WEIGHT], state[ERROR], state[ERROR])


@kernel
def local_errors(parts: Array, state: Array, errors: Array) -> None:
    rows = state.shape[1]
    blas.dgemv((blas.TRANSPOSED, rows, len(errors), 1.0, parts, 2 * rows, state[ERROR_SHARE], 1, 0.0, errors, 1))
