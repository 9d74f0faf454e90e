"""From a sample of the training rows to the statistics that a model keeps. Nothing is fitted again.

A single model's residuals are corrected by their leverage. In a committee, each row has a member that left it out.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from lmnet.analysis.covering import domain_of, sample_rows
from lmnet.analysis.intervals import QUANTILE_STEP, parameter_variance
from lmnet.analysis.local_errors import node_statistics
from lmnet.analysis.noise import fit_noise
from lmnet.network import Model, Output
from lmnet.network.arrays import Array, Indices
from lmnet.network.statistics import Accuracy

_MOST_NOISE_INPUTS = 24
_MOST_LEVERAGE = 0.9
# A refined tree chose its gates and priors by the same rows, which leverages do not show. This power of the share of
# rows that its parameters take brought cross-validated coverage to its mark.
_REFINED_OPTIMISM = 0.55
# Errors beyond this many standard deviations are faulty measurements, which intervals are not meant to cover.
_GROSS = 8.0
_SURPRISES = QUANTILE_STEP * np.arange(57)


class Sample(NamedTuple):
    X: Array
    y: Array
    weights: Array
    folds: Indices | None
    total_weight: float


def with_statistics(model: Model, X: Array, Y: Array, weights: Array, folds: Indices | None) -> Model:
    """The model with its domain and accuracy, each computed when first read. A committee's member k left out fold k."""
    rows, total = sample_rows(len(X)), float(weights.sum())
    X, Y, weights, folds = X[rows], Y[rows], weights[rows], None if folds is None else folds[rows]
    outputs = tuple(
        replace(output, accuracy=partial(_accuracy, output, Sample(X, y, weights, folds, total)))  # type: ignore[arg-type]
        for output, y in zip(model.outputs, Y.T, strict=True)
    )
    low, high = np.array([(variable.low, variable.high) for variable in model.inputs]).T
    return replace(model, outputs=outputs, domain=partial(domain_of, X, low, high))  # type: ignore[arg-type]


def _accuracy(output: Output, sample: Sample) -> Accuracy:
    network, X, weights = output.network, sample.X, sample.weights / sample.weights.mean()
    predictions = (network.predict(X)[:, 0] - network.offset) / network.scale
    residuals = (sample.y - network.offset) / network.scale - predictions
    if len(network.members) > 1 and sample.folds is not None:
        errors, leverages, factors = _left_out(output, sample, sample.folds)
    else:
        errors, leverages, factors = _corrected(output, sample, residuals)
    plain = errors / np.sqrt(1 + leverages)
    columns = np.argsort(-output.importances, kind="stable")[:_MOST_NOISE_INPUTS].tolist()
    noise, sizes = fit_noise(X, predictions, network.validity(X), plain, weights, sorted(columns))
    freedom = sample.total_weight - np.mean([growth.stage.effective_parameters for growth in output.growths])
    deviation, quantiles = _distribution(np.abs(plain) / sizes, weights, max(float(freedom), 1.0))
    by_regime = noise.by_regime.copy()
    by_regime[0] += np.log(deviation)
    by_node = node_statistics(network, X, errors, weights * sample.total_weight / len(X))
    return Accuracy(replace(noise, by_regime=by_regime), factors, quantiles, by_node)


def _leverage(output: Output, member: int, sample: Sample, seen: Array) -> tuple[Array, float]:
    """Over the rows that a model was fitted to, leverages add up to its effective number of parameters."""
    growth = output.growths[member]
    variance, weights = parameter_variance(growth, sample.X), sample.weights * seen
    mean = growth.stage.effective_parameters / (sample.total_weight * weights.sum() / sample.weights.sum())
    typical = np.average(variance, weights=weights)
    return (variance * mean / typical, mean / typical) if typical > 1e-200 else (np.full(len(variance), mean), 0.0)


def _corrected(output: Output, sample: Sample, residuals: Array) -> tuple[Array, Array, Array]:
    """The errors and leverages that the rows would have if they were new, and the members' leverage factors."""
    found = [_leverage(output, k, sample, np.ones(len(residuals))) for k in range(len(output.growths))]
    factors = np.array([factor for _, factor in found])
    own = np.mean([leverages for leverages, _ in found], axis=0)
    own = np.minimum(own, _MOST_LEVERAGE)
    optimism = (1 - min(own.mean(), 0.7)) ** -_REFINED_OPTIMISM if output.growths[0].criterion_name == "evidence" else 1
    return optimism * residuals / (1 - own), own / (1 - own) * factors.all(), factors * factors.all()


def _left_out(output: Output, sample: Sample, folds: Indices) -> tuple[Array, Array, Array]:
    """A committee errs less than its members. The rows that they saw tell by how much."""
    network, rows = output.network, np.arange(len(folds))
    residuals = np.array([(sample.y - one.predict(sample.X)[:, 0]) / network.scale for one in network.alone])
    seen = folds != np.arange(len(residuals))[:, None]
    count = np.maximum(seen.sum(axis=0), 1)
    together, apart = np.abs((residuals * seen).sum(axis=0)) / count, (np.abs(residuals) * seen).sum(axis=0) / count
    shrinkage = (sample.weights @ together) / (sample.weights @ apart or 1.0)
    member = np.minimum(folds, len(residuals) - 1)
    return residuals[member, rows] * shrinkage, np.zeros(len(rows)), np.zeros(len(residuals))


def _distribution(sizes: Array, weights: Array, freedom: float) -> tuple[float, Array]:
    """The root mean square of the sizes, and their quantiles over it. Few rows lean on Student's distribution."""
    order = np.argsort(sizes)
    sizes, weights = sizes[order], weights[order]
    ordinary = sizes <= _GROSS * max(sizes[len(sizes) // 2] / 0.6745, 1.0)
    sizes, weights = sizes[ordinary], weights[ordinary]
    deviation = max(float(np.sqrt(np.average(sizes**2, weights=weights))), 1e-3)
    ranks = -np.log1p(-np.cumsum(weights) / (weights.sum() + weights.mean()))
    observed = np.interp(_SURPRISES, np.append(0, ranks), np.append(0, sizes / deviation))
    student = stdtrit(freedom, 1 - np.exp(-_SURPRISES) / 2)
    rows_beyond = len(sizes) * np.exp(-_SURPRISES)
    trust = rows_beyond / (rows_beyond + 3)
    quantiles = np.where(rows_beyond > 1, trust * observed + (1 - trust) * student, np.maximum(observed, student))
    return deviation, np.maximum.accumulate(quantiles)
