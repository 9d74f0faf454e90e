"""How a prediction depends on the parameters, and so how uncertain the parameters make it."""

from dataclasses import replace

import numpy as np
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

    def __call__(self, X: Array) -> Array:
        """(rows, parameters)"""
        member = self._member
        features, validity = self._network.features(X), self._network.validity(X)
        terms = term_values(member, features)
        columns = [_outer(validity, terms)]
        if isinstance(partition := member.partition, TreePartition):
            z = features[:, partition.schedule]
            z = np.column_stack([np.ones(len(X)), z if partition.bounds is None else np.clip(z, *partition.bounds)])
            shares = validity * (terms @ member.coefficients[:, 0].T)
            pull = shares @ (self._sides > 0).T - expit(z @ partition.gates.T) * (shares @ (self._sides != 0).T)
            columns.append(_outer(pull, z))
        if (inputs := member.input_map).warps:
            slopes = self._after.jacobian(self._before.features(X))[:, 0]
            for warp in inputs.warps:
                j = warp.feature
                s = np.clip((X[:, inputs.sources[j]] - inputs.offset[j]) * inputs.scale[j], -1e12, 1e12)
                piece = np.searchsorted(warp.knots, s, side="right")
                powers = np.vander(s - warp.origins[piece], 4, increasing=True) * slopes[:, [j]]
                columns.append(_outer(piece[:, None] == np.arange(len(warp.pieces)), powers))
        return np.hstack(columns)


def _outer(first: Array, second: Array) -> Array:
    return (first[:, :, None] * second[:, None, :]).reshape(len(first), first.shape[1] * second.shape[1])


def _map_alone(input_map: InputMap) -> Member:
    return Member(input_map, TreePartition.whole(np.zeros(0, np.int64)), (), np.zeros((1, 1, 0)))
