"""Standard deviations and intervals for new measurements, from what a model keeps of its held-out errors."""

import math
from functools import lru_cache
from numbers import Real

import numpy as np

from lmnet.analysis.domain import extrapolation
from lmnet.analysis.noise import noise_at
from lmnet.analysis.sensitivity import Sensitivity
from lmnet.errors import DataError
from lmnet.network import Growth, Model, Output
from lmnet.network.arrays import Array
from lmnet.network.statistics import Accuracy

# The spacing of `Accuracy.quantiles`, in −log(1 − probability).
QUANTILE_STEP = 0.125
_CHUNK = 2048

sensitivity_of = lru_cache(64)(Sensitivity)


def score(model: Model, X: Array) -> Array:
    """(rows,): above 1 outside the training data."""
    if model.domain is None:
        raise DataError("This model keeps no statistics of its training data. Fit it with one of lmnet's estimators.")
    return extrapolation(model.domain, X)


def standard_deviation(model: Model, X: Array) -> Array:
    """(rows, outputs): of a new measurement about the prediction."""
    scores = score(model, X)
    return np.column_stack([np.hypot(_deviation(one, X, scores), _shortfall(one, X)) for one in model.outputs])


def interval(model: Model, X: Array, coverage: float = 0.9) -> tuple[Array, Array]:
    """The lower and upper ends, each (rows, outputs)."""
    check_coverage(coverage)
    scores, reach = score(model, X), np.empty((len(X), len(model.outputs)))
    for index, output in enumerate(model.outputs):
        accuracy, deviation = accuracy_of(output), _deviation(output, X, scores)
        both_sides = quantile(accuracy.quantiles, coverage) * deviation
        reach[:, index] = both_sides
        if output.fitted is not None:
            # Once the prediction is well off to one side, all misses fall on the other.
            shortfall = _shortfall(output, X)
            one_side = quantile(accuracy.quantiles, max(2 * coverage - 1, 0)) * deviation
            gap = np.maximum(both_sides - one_side, 1e-300)
            reach[:, index] = shortfall + one_side + gap * np.exp(-np.minimum(shortfall, 50 * gap) / gap)
    predictions = model.predict(X)
    return predictions - reach, predictions + reach


def check_coverage(coverage: float) -> None:
    if not (isinstance(coverage, Real) and 0 < coverage < 1):
        raise DataError(f"coverage={coverage!r} must lie between 0 and 1, such as 0.9 for 90%.")


def accuracy_of(output: Output) -> Accuracy:
    accuracy = (output.fitted or output).accuracy
    if accuracy is None:
        raise DataError(f"The model keeps no statistics of its errors in {output.variable.name}.")
    return accuracy


def quantile(table: Array, coverage: float) -> float:
    """Beyond the table, the tail is exponential."""
    position = -math.log1p(-coverage) / QUANTILE_STEP
    return float(np.interp(position, np.arange(len(table)), table) * max(1, position / (len(table) - 1)))


def parameter_variance(growth: Growth, X: Array) -> Array:
    """(rows,): what the parameters' uncertainty adds to a member's scaled output. Zero if that is not known."""
    variance = np.zeros(len(X))
    if growth.spread is not None:
        sensitivity, spread = sensitivity_of(growth.stage.member), np.array(growth.spread.T, float, order="C")
        for first in range(0, len(X), _CHUNK):
            changes = sensitivity(X[first : first + _CHUNK], spread)
            variance[first : first + _CHUNK] = np.einsum("ij,ij->i", changes, changes)
    return variance


def leverage(output: Output, X: Array) -> Array:
    """(rows,): the variance of the prediction itself, over that of the noise."""
    output = output.fitted or output
    factors = accuracy_of(output).leverage_factors
    parts = (factor * parameter_variance(one, X) for factor, one in zip(factors, output.growths, strict=True) if factor)
    return sum(parts, np.zeros(len(X))) / len(factors)


def noise(output: Output, X: Array) -> Array:
    """(rows,): the standard deviation of an error where the data is dense, in the output's units."""
    output = output.fitted or output
    network, sizes = output.network, np.empty(len(X))
    for first in range(0, len(X), _CHUNK):
        part = X[first : first + _CHUNK]
        predictions = (network.predict(part)[:, 0] - network.offset) / network.scale
        sizes[first : first + _CHUNK] = noise_at(accuracy_of(output).noise, part, predictions, network.validity(part))
    return sizes * network.scale


def _deviation(output: Output, X: Array, scores: Array) -> Array:
    """Outside the data the model's form may be wrong, which its parameters' covariance knows nothing of."""
    beyond = np.maximum(scores - 1, 0)
    inside = noise(output, X) * np.sqrt(1 + leverage(output, X) + beyond**2)
    return np.hypot(inside, output.network.scale * 0.5 * beyond**2 / (2 + beyond**2))


def _shortfall(output: Output, X: Array) -> Array:
    """How far a model at another size is from the fitted one, whose errors are known."""
    if output.fitted is None:
        return np.zeros(len(X))
    return np.abs(output.network.predict(X) - output.fitted.network.predict(X))[:, 0]
