"""From a tree's parameters to the matrix that a run reads, and from derivatives by that matrix back to them.

The matrix weighs v = [1, taps]. It has a column for each gate, and then for each network output and regime.
"""

from typing import Any, NamedTuple

from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, reduction


class Expansion(NamedTuple):
    """The fields are those of `Tree`."""

    linear: Array
    regress: Array
    schedule: Array
    shares: Array


@brief
def expand(expansion: Any, parameters: Array, matrix: Array) -> None:
    linear, regress, schedule, shares = expansion
    regimes, gates = len(shares), len(shares) - 1
    first_gate = len(linear) * regimes * len(regress)
    for j in range(len(matrix)):
        for k in range(gates):
            matrix[j, k] = _weight(parameters, first_gate + k * len(schedule), schedule, j)
        for i in range(len(linear)):
            for m in range(regimes):
                matrix[j, gates + i * regimes + m] = linear[i, j]
            for k in range(regimes):
                difference = _weight(parameters, (i * regimes + k) * len(regress), regress, j)
                for m in range(regimes):
                    matrix[j, gates + i * regimes + m] += shares[k, m] * difference


@reduction
def contract(expansion: Any, by_matrix: Array, slope: Array) -> None:
    linear, regress, schedule, shares = expansion
    regimes, gates = len(shares), len(shares) - 1
    first_gate = len(linear) * regimes * len(regress)
    for p in range(len(slope)):
        slope[p] = 0.0
    for j in range(len(by_matrix)):
        for k in range(gates):
            _add(slope, first_gate + k * len(schedule), schedule, j, by_matrix[j, k])
        for i in range(len(linear)):
            for k in range(regimes):
                by_difference = 0.0
                for m in range(regimes):
                    by_difference += shares[k, m] * by_matrix[j, gates + i * regimes + m]
                _add(slope, (i * regimes + k) * len(regress), regress, j, by_difference)


@reduction
def _weight(parameters: Array, first: int, whitening: Array, tap: int) -> float:
    total = 0.0
    for c in range(len(whitening)):
        total += parameters[first + c] * whitening[c, tap]
    return total


@reduction
def _add(slope: Array, first: int, whitening: Array, tap: int, by_weight: float) -> None:
    for c in range(len(whitening)):
        slope[first + c] += by_weight * whitening[c, tap]
