"""How a prediction depends on the parameters, and so how uncertain the parameters make it."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.special import expit

from lmnet.network import InputMap, Member, Network, TreePartition
from lmnet.network.arrays import Array


def term_values(member: Member, features: Array) -> Array:
    """(rows, terms)"""
    values = np.ones((len(member.terms), len(features)))
    for row, term in zip(values, member.terms, strict=True):
        for feature in term:
            row *= features[:, feature]
    return values.T


class Sensitivity:
    """The derivatives of one member's scaled output by its `parameters()`."""

    def __init__(self, member: Member) -> None:
        self._member = member = replace(member, user_models=())
        self._network = Network.of(member)
        inputs = member.input_map
        if inputs.warps:
            self._before = Network.of(_map_alone(replace(inputs, mixing=None)))
            unwarped = replace(InputMap.identity(len(inputs.sources)), mixing=inputs.mixing)
            self._after = Network.of(replace(member, input_map=unwarped))
        if isinstance(member.partition, TreePartition):
            self._sides = member.partition.sides()

    def __call__(self, X: Array, changes: Array) -> Array:
        """(rows, changes): what each column of changes to the parameters does to the output, to first order."""
        member = self._member
        features, validity = self._network.features(X), self._network.validity(X)
        terms = term_values(member, features)
        first = member.coefficients.size
        effects = _outer(validity, terms) @ changes[:first]
        if isinstance(partition := member.partition, TreePartition):
            z = features[:, partition.schedule]
            z = np.column_stack([np.ones(len(X)), z if partition.bounds is None else np.clip(z, *partition.bounds)])
            shares = validity * (terms @ member.coefficients[:, 0].T)
            pull = shares @ (self._sides > 0).T - expit(z @ partition.gates.T) * (shares @ (self._sides != 0).T)
            effects += _outer(pull, z) @ changes[first : first + partition.gates.size]
            first += partition.gates.size
        if member.input_map.warps and changes[first:].any():
            effects += self._by_warps(X) @ changes[first:]
        return effects

    def _by_warps(self, X: Array) -> sparse.csr_array:
        """(rows, parameters of the warps). A row lies in one piece of each."""
        inputs = self._member.input_map
        slopes = self._after.jacobian(self._before.features(X))[:, 0]
        values, columns = np.empty((4, len(inputs.warps), len(X))), np.empty((len(inputs.warps), len(X)), np.int32)
        first = 0
        for k, warp in enumerate(inputs.warps):
            j = warp.feature
            s = np.clip((X[:, inputs.sources[j]] - inputs.offset[j]) * inputs.scale[j], -1e12, 1e12)
            piece = np.searchsorted(warp.knots, s, side="right")
            values[0, k], values[1:, k], columns[k] = slopes[:, j], s - warp.origins[piece], first + 4 * piece
            first += warp.pieces.size
        for power in range(1, 4):
            values[power] *= values[power - 1]
        indices = (columns.T[:, :, None] + np.arange(4, dtype=np.int32)).ravel()
        starts = np.arange(len(X) + 1, dtype=np.int32) * 4 * len(inputs.warps)
        return sparse.csr_array((values.T.ravel(), indices, starts), (len(X), first))


def _outer(first: Array, second: Array) -> Array:
    """Each row's products, made with the rows innermost."""
    left, right = np.ascontiguousarray(first.T), np.ascontiguousarray(second.T)
    return (left[:, None] * right).reshape(len(left) * len(right), len(first)).T


def _map_alone(input_map: InputMap) -> Member:
    return Member(input_map, TreePartition.whole(np.zeros(0, np.int64)), (), np.zeros((1, 1, 0)))
