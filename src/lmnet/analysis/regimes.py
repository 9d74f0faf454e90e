"""Where each regime lies in the training data."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lmnet.analysis.covering import sample_rows
from lmnet.network import Model, Network, Output, Regimes, Variable
from lmnet.network.arrays import Array

_MOST_ROWS = 8192
# A uniform distribution reaches this many standard deviations from its mean.
HALF_WIDTH = np.sqrt(3)


def with_regimes(model: Model, X: Array, weights: Array) -> Model:
    rows = sample_rows(len(X), _MOST_ROWS)
    X, weights = X[rows], weights[rows]
    outputs = (replace(one, regimes=_locate(one.network, model.inputs, X, weights)) for one in model.outputs)
    return replace(model, outputs=tuple(outputs))


def regimes_of(output: Output, inputs: Sequence[Variable]) -> Regimes:
    """The regimes of an output's network.

    A model keeps no training rows, so at another size than the fitted one, the fitted regimes stand in for them.
    """
    known = output.regimes
    if known is not None and known.sizes == tuple(member.n_local_models for member in output.network.members):
        return known
    low, high = _ranges(inputs)
    if known is None:
        known = Regimes((1,), np.ones(1), (low / 2 + high / 2)[None], (high / 2 - low / 2)[None] / HALF_WIDTH)
    random = np.random.default_rng(0)
    source = np.arange(_MOST_ROWS) % len(known.shares)
    steps = random.uniform(-HALF_WIDTH, HALF_WIDTH, (_MOST_ROWS, len(inputs)))
    X = np.clip(known.centres[source] + steps * known.spreads[source], low, high)
    coded = [bool(variable.levels) for variable in inputs]
    X[:, coded] = np.round(X[:, coded])
    return _locate(output.network, inputs, X, known.shares[source])


def _ranges(inputs: Sequence[Variable]) -> tuple[Array, Array]:
    return np.array([variable.low for variable in inputs]), np.array([variable.high for variable in inputs])


def _locate(network: Network, inputs: Sequence[Variable], X: Array, weights: Array) -> Regimes:
    low, high = _ranges(inputs)
    middle, half = low / 2 + high / 2, high / 2 - low / 2
    unit = (X - middle) / np.where(half > 0, half, 1)  # Squares of the raw values could overflow.
    # The floor gives a regime without data the centre of all the data.
    mass = network.validity(X).T * weights + 1e-200
    totals = mass.sum(axis=1, keepdims=True)
    means = mass @ unit / totals
    spreads = half * np.sqrt(np.maximum(mass @ unit**2 / totals - means**2, 0))
    centres = middle + half * means
    for column, variable in enumerate(inputs):
        if variable.levels:
            centres[:, column] = np.argmax(mass @ (X[:, [column]] == np.arange(len(variable.levels))), axis=1)
    sizes = tuple(member.n_local_models for member in network.members)
    return Regimes(sizes, totals[:, 0] / totals.sum(), centres, spreads)
