"""On-line updates of any network. analysis/learning_kernel.py has the method."""

import threading
from dataclasses import fields, replace
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from numba import float64, int64, types

from lmnet.analysis.learning_kernel import LEAST_CLIP, learn_rows
from lmnet.analysis.sensitivity import term_values
from lmnet.errors import DataError
from lmnet.network import Member, Network
from lmnet.network.arrays import Array
from lmnet.network.kernels import layout
from lmnet.network.statistics import Learning

_MOST_TERMS = 32
_lock = threading.Lock()


def start_learning(network: Network, X: Array, errors: Array) -> Learning:
    """X is some rows like those of training, and `errors` each output's usual error there, in its units."""
    width = min(_MOST_TERMS, 1 + max(sum(map(bool, member.terms)) for member in network.members))
    prior = np.concatenate([_prior(one, X, width) for one in network.alone])
    outputs, variances = network.n_outputs, np.maximum((errors / network.scale) ** 2, 1e-24)
    monitor = [[variance, variance, 0, LEAST_CLIP, 0] for variance in variances]
    pending, visits = np.zeros((outputs, len(prior), width)), np.zeros((outputs, len(prior)))
    return Learning(prior, np.stack([0.2 * prior] * outputs), pending, visits, np.array(monitor))


def check_forgetting(forgetting: Any) -> float:
    if not (isinstance(forgetting, float | Real) and 0 < float(forgetting) <= 1):
        raise DataError(f"forgetting={forgetting!r} must be above 0 and at most 1, such as 0.995.")
    return float(forgetting)


class Learner:
    """`live` predicts with all that has been learned, but only its packed form changes. `result` gives plain data."""

    def __init__(self, network: Network, learning: Learning) -> None:
        outputs, regimes, width = learning.pending.shape
        if (outputs, regimes) != (network.n_outputs, network.n_local_models) or not width:
            raise DataError("The state of the model's updates does not fit its network.")
        self.live = replace(network)
        state = [np.array(getattr(learning, field.name)) for field in fields(learning)]
        scratch = self.live.packed.work(1), np.zeros((len(network.members), width)), np.zeros((regimes, width + 2))
        self._arrays = (*state, *scratch)

    def learn(self, X: Array, Y: Array, forgetting: float) -> bool:
        """Takes the rows in order; Y is (rows, outputs). If any value is not finite, it learns nothing and says so."""
        network = self.live
        if X.shape != (len(Y), network.n_inputs) or Y.shape[1] != network.n_outputs:
            return False
        if network.has_user_code:
            if not np.isfinite(X).all():
                return False
            Y = Y - network._user_part(X)
        packed = network.packed
        return _compiled()(packed.integers, packed.floats, X, Y, forgetting, *self._arrays)

    def result(self) -> tuple[Network, Learning]:
        network = self.live
        headers = network.packed.integers[layout.NETWORK_HEADER :]
        starts = headers[layout.COEFFICIENTS_AT :: layout.MEMBER_HEADER]
        members = (_unpacked(one, network.packed.floats[at:]) for one, at in zip(network.members, starts, strict=False))
        return replace(network, members=tuple(members)), Learning(*self._arrays[: len(fields(Learning))])


@cache
def _compiled() -> Any:
    """One version for every layout of the rows."""
    table, two = types.Array(float64, 2, "A", readonly=True), float64[:, ::1]
    state = (float64[:, :, ::1], float64[:, :, :, ::1], float64[:, :, ::1], two, two)
    with _lock:
        if not learn_rows.signatures:
            learn_rows.compile((int64[::1], float64[::1], table, table, float64, *state, two, two, two))
            learn_rows.disable_compile()
    return learn_rows


def _unpacked(member: Member, floats: Array) -> Member:
    varying = np.array([bool(term) for term in member.terms], dtype=bool)
    shape = (*member.coefficients.shape[:2], 1 + varying.sum())
    packed, coefficients = floats[: np.prod(shape)].reshape(shape), np.zeros(member.coefficients.shape)
    coefficients[..., varying] = packed[..., 1:]
    coefficients[..., np.flatnonzero(~varying)[:1]] = packed[..., :1]
    return replace(member, coefficients=coefficients)


def _prior(network: Network, X: Array, width: int) -> Array:
    """A regime's offset may drift as much as all its other terms together, over the rows where it is valid."""
    (member,) = network.members
    varying = [index for index, term in enumerate(member.terms) if term][: width - 1]
    terms = np.column_stack([np.full(len(X), () in member.terms), term_values(member, network.features(X))[:, varying]])
    prior = np.zeros((member.n_local_models, width, width))
    used = np.flatnonzero(np.append(() in member.terms, terms[:, 1:].var(axis=0) > 1e-20))
    if len(used):
        terms = terms[:, used]
        ridge = np.diag(0.01 * terms.var(axis=0))
        for regime, weights in enumerate(network.validity(X).T + 1e-9):
            inverse = np.linalg.inv((terms.T * weights) @ terms / weights.sum() + ridge)
            prior[regime][np.ix_(used, used)] = (inverse + inverse.T) / (2 * len(used))
        prior[:, 0, 0] += 0.5 * (() in member.terms)
    return prior
