"""How well the rows determine a network's coefficients (thesis §3.1.1)."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import svdvals

from lmnet.errors import DataError
from lmnet.estimation.local import design_of
from lmnet.network import Network
from lmnet.network.arrays import Array

_MOST_ROWS = 8192
MOST_JOINT_PARAMETERS = 2000


class Conditioning(NamedTuple):
    """Largest over smallest singular value (eq. 3.2). Infinite where the rows leave a coefficient open."""

    local: Array  # For each regime, that of its own weighted design, which local learning solves.
    joint: float  # That of all regimes' designs side by side, which global learning solves. NaN if too large.
    singular_values: Array  # Those behind `joint`, from the largest down.


def condition_numbers(network: Network, X: Array) -> Conditioning:
    """Each local model's inputs are measured from its regime's mean, in its standard deviations, as in the thesis."""
    if len(X) > _MOST_ROWS:
        X = X[np.random.default_rng(0).choice(len(X), _MOST_ROWS, replace=False)]
    if len(network.members) > 1:
        raise DataError("A committee's members are fitted apart, so it has no condition number as a whole.")
    (member,) = network.members
    features, used = network.features(X).T, member.coefficients[:, 0] != 0
    used[:, 0] = True
    small = np.count_nonzero(used) <= MOST_JOINT_PARAMETERS
    local, joint = [], []
    for validity, terms in zip(network.validity(X).T, used, strict=True):
        shares = validity / (validity.sum() + 1e-300)
        deviations = features - (features @ shares)[:, None]
        deviations /= np.maximum(np.sqrt(deviations**2 @ shares), 1e-8)[:, None]
        design = design_of(deviations, validity, member.terms)[:-1][terms]
        local.append(_condition(_singular_values(design * np.sqrt(validity))))
        if small:
            joint.append(design * validity)
    values = _singular_values(np.concatenate(joint)) if small else np.zeros(0)
    return Conditioning(np.array(local), _condition(values) if small else np.nan, values)


def _singular_values(design: Array) -> Array:
    """One for each term, with zeros if there are fewer rows."""
    return np.pad(svdvals(design.T), (0, max(len(design) - design.shape[1], 0)))


def _condition(values: Array) -> float:
    return float(values[0] / values[-1]) if values[-1] > 1e-15 * values[0] else np.inf
