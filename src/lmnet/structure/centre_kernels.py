"""Kernels for gates through a leaf's centre, from which z is measured. Its first row is all ones."""

from typing import Any, NamedTuple

import numpy as np

from lmnet.estimation.criteria import first_lowest
from lmnet.estimation.kernels import combine
from lmnet.network.arrays import Array
from lmnet.network.kernels.compile import brief, kernel, reduction
from lmnet.network.kernels.elementary import clip, sigmoid
from lmnet.structure.split_kernels import GATE, try_gates

LEAST_GAP = 1e-5


class Rule(NamedTuple):
    steepness: float  # The change of a gate's argument from one child's centre to the other's.
    least_gap: float = LEAST_GAP  # Between those centres.
    least_share: float = 0.0  # Of the leaf's mass, for each child.


@reduction
def _gap(distances: Array, masses: Array) -> float:
    share, moment = 0.0, 0.0
    for r in range(len(masses)):
        ahead = masses[r] * clip(0.5 + 1e6 * distances[r], 0.0, 1.0)
        share += ahead
        moment += ahead * distances[r]
    # The two centres' weighted mean is the origin, so one side's moment gives both.
    return moment / (share * (1 - share) + 1e-12)


@reduction
def _smaller_share(distances: Array, slope: float, masses: Array) -> float:
    share = 0.0
    for r in range(len(masses)):
        share += masses[r] * sigmoid(slope * distances[r])
    return min(share, 1 - share)


@brief
def gap(z: Array, masses: Array, gate: Array, distances: Array) -> float:
    """Along a gate with no offset, the distance between the centres of the rows on its two sides."""
    combine(z, gate, len(gate), distances)
    return _gap(distances, masses)


@kernel
def steepen(z: Array, masses: Array, rule: Any, gates: Array, distances: Array) -> int:
    """Makes gates of unit directions. Those that the rule allows move to the front, and it counts them."""
    count = 0
    for index in range(len(gates)):
        width = gap(z, masses, gates[index], distances)
        slope = rule.steepness / width
        if width > rule.least_gap and (
            rule.least_share <= 0 or _smaller_share(distances, slope, masses) >= rule.least_share
        ):
            for j in range(len(z)):
                gates[count, j] = slope * gates[index, j]
            count += 1
    return count


@reduction
def _normalise(vector: Array, out: Array) -> None:
    squares = 0.0
    for j in range(len(vector)):
        squares += vector[j] * vector[j]
    for j in range(len(vector)):
        out[j] = vector[j] / np.sqrt(squares)


@kernel
def anneal(
    design: Array,
    z: Array,
    region: Array,
    ridge: float,
    pair: Array,
    masses: Array,
    rule: Any,
    turns: Array,
    slack: float,
    losses: Array,
    gate: Array,
) -> None:
    """For each matrix of `turns`, adds its rows to the gate's direction, and makes the best of those the gate.

    The first row stands for no turn. `turns` is overwritten.
    """
    for step in range(len(turns)):
        gates = turns[step]
        _normalise(gate, gates[0])
        for trial in range(1, len(gates)):
            for j in range(len(gate)):
                gates[trial, j] += gates[0, j]
            _normalise(gates[trial], gates[trial])
        count = steepen(z, masses, rule, gates, region[GATE])
        try_gates(design, z, region, ridge, pair, gates[:count], losses)
        best = first_lowest(losses[:count], slack)
        if count and losses[best] < np.inf:
            for j in range(len(gate)):
                gate[j] = gates[best, j]
